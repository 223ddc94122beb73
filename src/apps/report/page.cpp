#include "apps/report/page.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "apps/report/chart.hpp"
#include "core/support/files.hpp"
#include "core/support/system.hpp"
#include "io/plots/svg.hpp"

namespace hemera::report {

using plots::escaped;

namespace {

std::string asset(const std::string& name) {
    const std::filesystem::path path = installation_folder() / "share/hemera/report" / name;
    std::string text = bytes_of(path);
    if (text.empty())
        throw std::runtime_error(
            fmt::format("a report needs {}. Build Hemera where Plotly is installed.", path.string()));
    return text;
}

/// Prints JSON with every '<' escaped, so that no user's text can end the <script> element that holds it.
std::string as_script(const Json& json) {
    std::string safe;
    for (const char letter : json.dump(-1, ' ', true, Json::error_handler_t::replace))
        letter == '<' ? safe.append("\\u003c") : safe.append(1, letter);
    return safe;
}

}  // namespace

std::string with_error(double value, double error) {
    if (!(error > 0 && std::isfinite(error + value))) return fmt::format("{:.6g}", value);
    const double size = std::max(std::abs(value), error);
    const int exponent = size >= 1e-3 && size < 1e7 ? 0 : static_cast<int>(std::floor(std::log10(size)));
    const double unit = std::pow(10.0, exponent);
    const int decimals = std::clamp(1 - static_cast<int>(std::floor(std::log10(error / unit))), 0, 15);
    const std::string both = fmt::format("{0:.{2}f} ± {1:.{2}f}", value / unit, error / unit, decimals);
    return exponent == 0 ? both : fmt::format("({})e{}", both, exponent);
}

void Page::section(std::string_view title, std::string_view source) {
    if (title_.empty()) title_ = title;
    body_ += fmt::format("<header><h1>{}</h1><p>{}</p></header>\n", escaped(title), escaped(source));
}

void Page::heading(std::string_view title, std::string_view explanation) {
    body_ += fmt::format("<h2>{}</h2>\n", escaped(title));
    if (!explanation.empty()) body_ += fmt::format("<p>{}</p>\n", escaped(explanation));
}

void Page::facts(const std::vector<Labelled>& facts) {
    body_ += "<dl>";
    for (const auto& [value, name] : facts)
        body_ += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", escaped(name), escaped(value));
    body_ += "</dl>\n";
}

void Page::warning(std::string_view text) {
    body_ += fmt::format("<p class=\"warning\">{}</p>\n", escaped(text));
}

void Page::table(const std::vector<Row>& rows) {
    body_ += "<div class=\"table\"><table>\n";
    for (const Row& row : rows) {
        body_ += "<tr>";
        for (const std::string& cell : row)
            body_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
        body_ += "</tr>\n";
    }
    body_ += "</table></div>\n";
}

void Page::charts(const std::vector<Figure::Panel>& panels) {
    std::vector<Json> translated;
    std::ranges::transform(panels, std::back_inserter(translated), plotly_chart);
    plotly_charts(translated);
}

void Page::plotly_charts(const std::vector<Json>& charts) {
    const bool has_strips = !charts.empty() && charts[0].at("layout").contains("yaxis2");
    body_ += has_strips ? "<div class=\"charts tall\">" : "<div class=\"charts\">";
    for (const Json& chart : charts) {
        body_ += "<div class=\"chart\"></div>";
        charts_.push_back(chart);
    }
    body_ += "</div>\n";
}

void Page::drawings(const std::vector<Labelled>& drawings) {
    body_ += "<div class=\"drawings\">\n";
    for (const auto& [svg, caption] : drawings)
        body_ += fmt::format("<figure>{}<figcaption>{}</figcaption></figure>\n", svg, escaped(caption));
    body_ += "</div>\n";
}

void Page::pictures(const std::vector<std::string>& pictures) {
    body_ += "<div class=\"pictures\">\n";
    for (const std::string& svg : pictures) body_ += svg;
    body_ += "</div>\n";
}

void Page::card(std::string_view text) {
    if (text.empty()) return;
    heading("Card");
    body_ += fmt::format("<pre>{}</pre>\n", escaped(text));
}

std::string Page::html() const {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{} · Hemera</title>
<style>{}</style>
</head>
<body>
{}<footer>Hemera {}. Units are GeV and pb.</footer>
<script type="application/json" id="charts">{}</script>
<script>{}</script>
<script>{}</script>
</body>
</html>
)",
                       escaped(title_), asset("page.css"), body_, HEMERA_VERSION, as_script(charts_),
                       asset("plotly.min.js"), asset("page.js"));
}

}  // namespace hemera::report
