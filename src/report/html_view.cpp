#include "diagnostics/names.hpp"
#include "report/timeline.hpp"
#include "report/views.hpp"

namespace cudac::report {
namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>CUDA build</title>
<style>
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
body { margin: 1.5em auto; padding: 0 1em; max-width: 80em }
table { border-collapse: collapse }
th, td { padding: .25em .8em; text-align: left; border-bottom: 1px solid #8884; overflow-wrap: anywhere }
th button { all: unset; cursor: pointer; white-space: nowrap }
th button:focus-visible { outline: auto }
th[aria-sort=ascending] button::after { content: " \25B2" }
th[aria-sort=descending] button::after { content: " \25BC" }
details { max-width: 36em } summary { cursor: pointer; white-space: nowrap }
.number { text-align: right; font-variant-numeric: tabular-nums }
#timeline { position: relative; border-bottom: 1px solid #888 }
#timeline div { position: absolute; height: 24px; min-width: 1px; box-shadow: inset -1px 0 #fff; background: #666;
  color: #fff; font-size: 12px; line-height: 24px; text-indent: 4px; white-space: nowrap; overflow: hidden }
#timeline .cudafe { background: #8a5a00 } #timeline .cicc { background: #1d6fb8 } #timeline .ptxas { background: #6f4bb0 }
#timeline .host_compile { background: #20794d } #timeline .failed { background: #c22 }
#axis { display: flex; justify-content: space-between; color: #888 }
</style>
<h1>CUDA build</h1>
)";

constexpr std::string_view page_script = R"(<script>
for (const heading of document.querySelectorAll("th")) heading.onclick = () => {
  const body = heading.closest("table").tBodies[0], sign = heading.getAttribute("aria-sort") == "ascending" ? -1 : 1;
  const cell = row => row.cells[heading.cellIndex].textContent;
  const order = heading.className == "number" ? (a, b) => cell(a) - cell(b) : (a, b) => cell(a).localeCompare(cell(b));
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  for (const row of [...body.rows].sort((a, b) => sign * order(a, b))) body.append(row);
};
</script></html>
)";

std::string html_text(std::string_view text) { return with_entities(printable(text), "&<>\"'"); }

/// A long name is shortened, and a click shows all of it.
std::string html_kernel(const std::string& name) {
    const auto shortened = diagnostics::short_name(name);
    return shortened == name
               ? html_text(name)
               : fmt::format("<details><summary>{}</summary>{}</details>", html_text(shortened), html_text(name));
}

std::string html_timeline(const Reports& reports) {
    constexpr std::size_t most_bars = 5000;
    constexpr std::size_t lane_pixels = 28;
    constexpr int ticks = 4;
    const auto bars = lay_out_stages(reports, most_bars);
    if (bars.empty()) return "";
    const auto span_ms = std::max(totals_of(reports).wall_ms, 1.0);
    std::size_t lanes = 0;
    std::string boxes;
    for (const auto& [stage, start_ms, lane] : bars) {
        lanes = std::max(lanes, lane + 1);
        const auto label = html_text(label_of(*stage));
        boxes += fmt::format(
            "<div class=\"{} {}\" style=\"top:{}px;left:{:.3f}%;width:{:.3f}%\" title=\"{}: {:.0f} ms, {}, "
            "{}\">{}</div>\n",
            html_text(stage->kind), html_text(stage->status), lane * lane_pixels, 100 * start_ms / span_ms,
            100 * stage->duration_ms / span_ms, label, stage->duration_ms, html_text(stage->status),
            html_text(stage->where), label);
    }
    auto html =
        fmt::format("<h2>Timeline{}</h2>\n<div id=\"timeline\" style=\"height:{}px\">\n{}</div><div id=\"axis\">",
                    bars.size() == most_bars ? " of the longest stages" : "", lanes * lane_pixels, boxes);
    for (int tick = 0; tick <= ticks; ++tick)
        html += fmt::format("<span>{:.2f} s</span>", span_ms * tick / ticks / 1000);
    return html + "</div>\n";
}

std::string html_table(const Table& table) {
    const auto row_of = [&](const Words& cells, std::string_view tag, std::string_view before, std::string_view after) {
        std::string row = "<tr>";
        for (std::size_t i = 0; i < cells.size(); ++i) {
            row += fmt::format("<{}{}{}{}{}</{}>", tag, i < table.first_number ? ">" : " class=\"number\">", before,
                               i == 0 && table.starts_with_kernel ? html_kernel(cells[i]) : html_text(cells[i]), after,
                               tag);
        }
        return row + "</tr>\n";
    };
    auto html = fmt::format("<h2>{}</h2>\n<table><thead>{}</thead><tbody>\n", table.title,
                            row_of(table.headings, "th", "<button>", "</button>"));
    for (const auto& row : table.rows) html += row_of(row, "td", "", "");
    return html + "</tbody></table>\n";
}

}  // namespace

std::string as_html(const Page& page, const Reports& reports) {
    auto html = fmt::format("{}<p>{}</p>\n{}", page_head, html_text(page.headline), html_timeline(reports));
    for (const auto& table : page.tables) html += html_table(table);
    return html.append(page_script);
}

}  // namespace cudac::report
