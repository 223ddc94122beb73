// Builds one HTML page that needs no other file and no network.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "io/plots/figure.hpp"

namespace hemera::report {

using Json = nlohmann::ordered_json;

/// Prints as many digits as the error warrants, as in "586.3 ± 1.2".
std::string with_error(double value, double error);

/// Each function adds a block to the end of the page, and escapes the text that it is given.
class Page {
  public:
    using Row = std::vector<std::string>;
    /// The first string is the content, and the second its label.
    using Labelled = std::pair<std::string, std::string>;

    void section(std::string_view title, std::string_view source);
    void heading(std::string_view title, std::string_view explanation = "");
    void facts(const std::vector<Labelled>& facts);
    void warning(std::string_view text);
    /// The first row has the headings.
    void table(const std::vector<Row>& rows);
    void charts(const std::vector<Figure::Panel>& panels);
    /// Each chart has Plotly's members `data` and `layout`, whose text must be escaped already.
    void plotly_charts(const std::vector<Json>& charts);
    /// Each drawing is an SVG element, which is not escaped, and its caption.
    void drawings(const std::vector<Labelled>& drawings);
    /// Sets SVG elements, which are not escaped and keep their own colours, side by side.
    void pictures(const std::vector<std::string>& pictures);
    void card(std::string_view text);

    std::string html() const;

  private:
    std::string title_;
    std::string body_;
    Json charts_ = Json::array();
};

}  // namespace hemera::report
