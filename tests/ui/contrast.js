// The lowest WCAG contrast of any text on the page, placeholders included, and that text.
() => {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const behind = (element) => {
    if (!element) return [255, 255, 255];
    const [red, green, blue, alpha = 1] = channels(getComputedStyle(element).backgroundColor);
    const under = alpha < 1 ? behind(element.parentElement) : [0, 0, 0];
    return [red, green, blue].map((value, place) => alpha * value + (1 - alpha) * under[place]);
  };
  const luminance = (colour) => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const found = [];
  for (const element of document.body.querySelectorAll("*")) {
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    if (!element.checkVisibility() || element.disabled || !(hasText || element.matches("input, select, textarea"))) continue;
    for (const pseudo of element.placeholder ? [null, "::placeholder"] : [null]) {
      const ink = channels(getComputedStyle(element, pseudo).color);
      const [light, dark] = [ink, behind(element)].map(luminance).sort((one, other) => other - one);
      found.push([(light + 0.05) / (dark + 0.05), element.textContent.slice(0, 40) || element.ariaLabel || element.id]);
    }
  }
  return found.sort((one, other) => one[0] - other[0])[0];
}
