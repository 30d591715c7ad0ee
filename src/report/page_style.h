#pragma once

#include <string_view>

namespace preflight {

/// The drawing of the node is nested lists, and its wires are their borders.
inline constexpr std::string_view page_style = R"css(
:root { color-scheme: light dark; --ink: #1c2128; --dim: #59636e; --paper: #fff; --card: #f3f5f7; --line: #9aa4af;
  --pass: #17733a; --warn: #8f5b00; --fail: #c0222e; --info: #0b62c4; --gpu: #e2f3df; --adapter: #e0edfb; --amber: #f5bd2e; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --dim: #9da7b1; --paper: #0d1117; --card: #1a2029;
  --line: #59636e; --pass: #56d364; --warn: #e3b341; --fail: #ff7b72; --info: #79b8ff; --gpu: #17301c; --adapter: #152a44; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1180px; font: 15px/1.45 system-ui, sans-serif; color: var(--ink);
  background: var(--paper); overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 28px 0 10px; font-size: 18px; }
h3 { margin: 0; font-size: 15px; }
p { margin: 6px 0; }
pre { margin: 0; padding: 12px; background: var(--card); border-radius: 6px; white-space: pre-wrap; }
small, dt, .dim { color: var(--dim); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; margin: 16px 0 0; }
dd { margin: 0; }
.pass { --mark: var(--pass); } .warn { --mark: var(--warn); } .fail { --mark: var(--fail); } .info { --mark: var(--info); }
.waived, .unknown { --mark: var(--dim); }
.warn, .odd { --tint: color-mix(in srgb, var(--amber) 32%, var(--paper)); }
.fail { --tint: color-mix(in srgb, var(--mark) 16%, var(--paper)); }
h1 b, h3 b, th.warn, th.fail { color: var(--mark); }
article { margin: 10px 0; padding: 10px 14px; border-left: 4px solid var(--mark); background: var(--card); }
article ul { margin: 4px 0; }
.badge { display: inline-block; min-width: 20px; margin-right: 4px; border-radius: 10px; font-size: 12px; font-weight: 700;
  line-height: 20px; text-align: center; text-decoration: none; color: var(--paper); background: var(--mark); }
.node { display: flex; flex-wrap: wrap; gap: 20px 24px; }
.node, .node ul { margin: 0; padding: 0; list-style: none; }
.node li { display: flex; align-items: center; position: relative; }
.node ul { position: relative; margin-left: 12px; }
.node ul::before { content: ""; position: absolute; top: 50%; left: -12px; width: 12px; border-top: 1px solid var(--line); }
.node ul > li { padding: 3px 0 3px 12px; }
.node ul > li::before { content: ""; position: absolute; top: 50%; left: 0; width: 12px; border-top: 1px solid var(--line); }
.node ul > li::after { content: ""; position: absolute; top: 0; bottom: 0; left: 0; border-left: 1px solid var(--line); }
.node ul > li:first-child::after { top: 50%; }
.node ul > li:last-child::after { bottom: 50%; }
.box { flex: none; max-width: 320px; padding: 3px 10px; border: 1px solid var(--line); border-radius: 6px; background: var(--card);
  line-height: 1.25; }
.box.gpu, .box.adapter { min-width: 156px; }
.box small { display: block; }
.box.gpu { background: var(--gpu); }
.box.adapter { background: var(--adapter); }
.box.idle { border-style: dashed; background: none; color: var(--dim); }
.box.warn, .box.fail { border: 2px solid var(--mark); color: var(--ink); background: var(--tint); }
.links { display: block; margin-bottom: 14px; font-size: 14px; text-anchor: middle; }
.links rect { fill: var(--card); stroke: var(--line); } .links .gpu rect { fill: var(--gpu); }
.links .warn rect, .links .fail rect { fill: var(--tint); stroke: var(--mark); stroke-width: 2; }
.links text { fill: var(--ink); } .links .count { fill: var(--dim); font-size: 12px; }
.links .short { fill: var(--mark, var(--dim)); font-weight: 700; }
.links path { fill: none; stroke: var(--pass); } .links .down { stroke: var(--mark, var(--line)); stroke-width: 2; }
.beside { display: flex; flex-wrap: wrap; gap: 0 32px; align-items: flex-start; }
.beside > :first-child { flex: 1 1 200px; min-width: 0; } .beside > :last-child { flex: 99 1 880px; min-width: 0; }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, var(--name) + 4ch), 1fr)); gap: 4px; margin: 10px 0;
  font: 13px/1.45 ui-monospace, monospace; }
.cell { padding: 3px 0; border: 1px solid var(--mark); border-radius: 4px; font-weight: 600; text-align: center; text-decoration: none;
  white-space: nowrap; overflow: hidden; text-overflow: ellipsis; color: var(--paper); background: var(--mark); }
.cell.pass { font-weight: 400; color: var(--ink); border-color: transparent; background: var(--gpu); }
.cell.warn { color: #1c2128; background: var(--amber); }
.cell.fail::before { content: "\d7\a0"; } .cell.warn::before { content: "!\a0"; } .cell.unknown::before { content: "?\a0"; }
.cell[href]:hover, .cell:focus, .cell.chosen { outline: 2px solid var(--ink); outline-offset: 1px; }
.dense { grid-template-columns: repeat(auto-fill, 14px); gap: 2px; }
.dense .cell { height: 14px; padding: 0; border: 0; border-radius: 2px; font-size: 0; text-overflow: clip; }
.dense .cell.pass { background: color-mix(in srgb, var(--mark) 40%, var(--paper)); }
.dense .cell::before { display: block; padding-left: 3px; font-size: 12px; line-height: 14px; }
footer { margin-top: 28px; font-size: 13px; }
.wide { overflow-x: auto; }
table { margin: 0 0 14px; border-collapse: collapse; font-size: 13px; white-space: nowrap; }
th, td { padding: 3px 10px; border-bottom: 1px solid var(--card); text-align: left; }
td.odd { font-weight: 700; background: var(--tint); }
)css";

/// Each cell of the grid links to its node's panel, which is hidden until it is the link's target.
inline constexpr std::string_view fleet_style = R"css(
.exclude { margin: 10px 0; user-select: all; }
.fault { display: flex; flex-wrap: wrap; gap: 2px 24px; margin: 6px 0; padding: 8px 14px; }
.fault > :first-child { flex: 1 1 220px; } .fault > :last-child { flex: 99 1 420px; } .fault p { margin: 2px 0; }
.usual { display: flex; flex-wrap: wrap; gap: 0 24px; margin: 0; font-size: 13px; } .usual dt, .usual dd { display: inline; }
.usual dt { margin-right: 6px; } dd b { color: var(--mark); }
.panel h2 b { color: var(--mark); }
a { color: var(--info); }
.panel { display: none; } #closed { position: fixed; }
.panel:target { display: block; position: fixed; inset: auto 0 0; max-height: 55vh; overflow-y: auto;
  padding: 4px max(24px, 50vw - 566px) 20px; border-top: 3px solid var(--mark); background: var(--paper); box-shadow: 0 -4px 16px #0004; }
.panel h2 { margin: 12px 0 0; } .close { float: right; margin-top: 12px; }
body:has(> .panel:target) { padding-bottom: 58vh; }
)css";

} // namespace preflight
