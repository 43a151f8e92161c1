export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f4f6f8; --rule: #e0e4e9; --ink: #1b2028; --soft: #586270; --alarm: #c62828;
  --other: #d9dee5; --patch: #c5dff8; --minor: #7db8ef; --major: #c6a3f2; --back: #f6c067;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --panel: #1b212a; --rule: #2a323d; --ink: #e9edf2; --soft: #9ba6b4; --alarm: #ff7b72;
    --other: #39424f; --patch: #24476b; --minor: #1f64ad; --major: #7045b8; --back: #8a5a0c;
  }
}
* { box-sizing: border-box }
body {
  margin: 0 auto; padding: 24px 24px 48px; min-width: 1240px; max-width: 1900px;
  font: 13px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums; background: var(--page); color: var(--ink);
}
h1 { margin: 0; font-size: 22px }
h2 { margin: 0; padding: 10px 0 2px; font-size: 13px; border-bottom: 1px solid var(--rule) }
p { margin: 4px 0 }
header { display: flex; justify-content: space-between; align-items: end; gap: 32px; margin-bottom: 12px }
dl { display: flex; gap: 32px; margin: 0 }
dl div { display: flex; flex-direction: column-reverse }
dd { margin: 0; font-size: 20px; font-weight: 600 }
dt, footer, .soft, .head, .legend { color: var(--soft) }
footer { margin-top: 20px; max-width: 90ch }
.warnings { margin: 12px 0; padding: 8px 28px; background: var(--panel); border-left: 3px solid var(--back) }
.warnings, h2, td { overflow-wrap: anywhere }
.legend { display: flex; gap: 18px; margin: 0 0 8px; padding: 0; list-style: none }
.legend svg { width: 18px; height: 12px; margin-right: 5px; vertical-align: -1px }
.row {
  display: grid; grid-template-columns: minmax(170px, 2fr) 58px minmax(600px, 7fr) 88px 56px 70px 98px;
  column-gap: 8px; align-items: center; height: 26px;
}
.row > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.row > :nth-child(n + 5) { text-align: right }
.head { position: sticky; top: 0; z-index: 1; background: var(--page); border-bottom: 1px solid var(--soft); font-size: 12px }
details { border-bottom: 1px solid var(--rule) }
summary { cursor: pointer }
summary:hover, details[open] { background: var(--panel) }
summary > :first-child::before { content: "▸"; display: inline-block; width: 14px; color: var(--soft) }
details[open] > summary > :first-child::before { content: "▾" }
.failed { color: var(--alarm) }
.timeline { display: block; width: 100%; height: 26px }
.timeline text { font-size: 11px; fill: var(--ink) }
.scale text { font-size: 12px; fill: var(--soft); text-anchor: middle }
.grid { stroke: var(--rule) }
.gone { stroke: var(--soft); stroke-dasharray: 1 4 }
.bar rect { stroke: var(--page) }
.other { fill: var(--other) } .patch { fill: var(--patch) } .minor { fill: var(--minor) }
.major { fill: var(--major) } .back { fill: var(--back) }
.faded { opacity: 0.45 }
.revision { fill: var(--ink); stroke: var(--page) }
.failure { overflow: visible; fill: var(--alarm); stroke: var(--page) }
.revisions { padding: 4px 14px 14px }
table { width: 100%; margin-top: 8px; border-collapse: collapse }
th { text-align: left; font-weight: 400; color: var(--soft) }
th, td { padding: 3px 16px 3px 0; vertical-align: top; border-top: 1px solid var(--rule) }
th, td:nth-child(-n + 3) { white-space: nowrap }
td:nth-child(n + 6) { width: 28% }
code { display: inline-block; margin-right: 10px; font: 12px ui-monospace, monospace }
`
