import { Bench } from "./bench.js";
import { $, Tabs } from "./dom.js";
import { startListening } from "./listening.js";
import { report, say } from "./notices.js";
import { Player } from "./player.js";

/** `setup` is what the server says of its models, its limits and the plan's words. */
export function start(setup) {
  const player = new Player();
  new Tabs($("#rooms"), (room) => {
    $("#studio").dataset.room = room;
    if (room === "listening") player.stop();
  });
  $("#message button").onclick = () => say();
  startListening(Object.keys(setup.defaults));
  new Bench(setup, player).resume().catch(report);
}
