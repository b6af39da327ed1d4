// The pages of `printing.py`.
#let pieces = json(bytes(sys.inputs.pieces))
#let (margin-x, margin-y) = (15mm, 17mm)
#let (page-width, page-height) = (210mm - 2 * margin-x, 297mm - 2 * margin-y)
#let contents-from = 8 // pieces

#set document(title: if pieces.len() == 1 { pieces.first().title }, date: none)
#set page(paper: "a4", margin: (x: margin-x, y: margin-y), footer: context {
  if counter(page).final().first() > 1 { align(center, counter(page).display()) }
})
#set text(font: ("STIXGeneral", "Libertinus Serif"), size: 11pt)
#set block(spacing: 2mm)
#set par(spacing: 2mm)
#show heading: set align(center)
#show heading: set text(size: 18pt, weight: "regular")
#show heading: set block(above: 0mm, below: 3mm)

#let lines(texts) = texts.join(linebreak())

#let system(svg) = context {
  let picture = image.with(bytes(svg), format: "svg")
  let most = 0.88 * page-height // the rest is for a title
  if measure(picture(width: page-width)).height > most {
    align(center, picture(height: most))
  } else {
    picture(width: page-width)
  }
}

#let sheet(piece) = {
  block(sticky: true, breakable: false, width: 100%, {
    if piece.title != "" { heading(piece.title) }
    if piece.subtitles != () { align(center, lines(piece.subtitles)) }
    grid(columns: (auto, 1fr), column-gutter: 8mm, align: (left + bottom, right + bottom),
      emph(lines(piece.left)), lines(piece.right))
  })
  for svg in piece.systems { block(system(svg)) }
  if piece.verses != () { block(above: 4mm, inset: (left: 12mm), lines(piece.verses)) }
  if piece.remarks != () { block(above: 3mm, text(size: 8.5pt, lines(piece.remarks))) }
}

#if pieces.len() >= contents-from {
  heading(outlined: false)[Contents]
  columns(if pieces.len() > 45 { 2 } else { 1 }, outline(title: none))
  pagebreak(weak: true)
}

// A piece that fits on a page is never split, and a longer one starts a page.
#for piece in pieces {
  context {
    let fits = measure(sheet(piece), width: page-width).height <= page-height
    if not fits { pagebreak(weak: true) }
    block(breakable: not fits, below: 9mm, sheet(piece))
  }
}
