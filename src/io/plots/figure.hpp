// The description of a figure: its numbers and labels, with no geometry. Each job describes its figure once. The same
// description becomes a file for --plot, and an interactive chart in a report.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace hemera {

/// A grid of plots. All text is plain UTF-8, and is never read as markup. Numbers that are not finite are left out.
struct Figure {
    enum class Style : std::uint8_t {
        line,
        dashed_line,
        points,  // markers, with error bars if the curve has `errors`
        steps,   // a histogram: `x` holds the bin edges, and so has one number more than `y`
        band,    // a histogram that is shaded from `y` to `y_upper`, in the colour of the next curve
    };
    enum class YAxis : std::uint8_t { from_zero, fitted, logarithmic };

    struct Curve {
        std::string name;
        std::vector<double> x{};
        std::vector<double> y{};
        Style style = Style::line;
        std::vector<double> errors{};
        std::vector<double> y_upper{};
    };

    /// One plot, with its axes and its legend.
    struct Panel {
        bool has_data() const { return !data.x.empty(); }

        std::string title;
        std::string x_label;
        std::string y_label;
        /// If the panel has data, the first curve is the model. The others are the model's terms, and are dashed.
        std::vector<Curve> curves{};
        /// The measured points that the model is compared with, if there are any.
        Curve data{};
        /// Each point of `data` has an error bar, and a pull that is drawn in a strip below the plot.
        std::vector<double> errors{};
        std::vector<double> pulls{};
        bool has_legend = true;
        YAxis y_axis = YAxis::from_zero;
        /// This puts the legend in the lower right corner, which a ROC curve leaves free.
        bool has_legend_below = false;
        bool has_logarithmic_x = false;
    };

    std::vector<Panel> panels;
};

/// Throws an InputError unless the name ends in .svg, .png or .pdf, and this installation can draw that format.
void require_drawable(const std::filesystem::path& path);

/// Draws the figure in the format that the name's ending gives. The file appears whole or not at all.
void write_figure(const Figure& figure, const std::filesystem::path& path);

}  // namespace hemera
