// Draws the histograms of several samples in one chart, with their ratios to the first below it.
#pragma once

#include "apps/report/binning.hpp"
#include "apps/report/page.hpp"

namespace hemera::report {

/// No more samples than this can be told apart by their colours and dashes.
constexpr std::size_t most_overlaid = 12;

struct Overlay {
    /// Each number is an integral over its bin. The chart divides it by the bin's width.
    struct Sample {
        std::string name;
        /// A sample has the same place, and so the same colour, in each chart.
        std::size_t place;
        Series values;
        Series errors;
        /// The edges of the band, which are empty if there is none.
        Series low{};
        Series high{};
    };

    std::string title;
    std::string x_label;
    std::string y_label;
    Series edges;
    bool has_logarithmic_x = false;
    std::vector<Sample> samples{};
};

/// The result has Plotly's members `data` and `layout`. A lone sample gets no ratio and no legend.
Json overlay_chart(const Overlay& overlay);

}  // namespace hemera::report
