#include "io/plots/figure.hpp"

#include "io/plots/cairo_module.hpp"
#include "io/plots/figure_layout.hpp"
#include "io/plots/picture_file.hpp"

namespace hemera {

void require_drawable(const std::filesystem::path& path) {
    if (plots::plot_format_of(path) != plots::PlotFormat::svg) plots::cairo_module(path);
}

void write_figure(const Figure& figure, const std::filesystem::path& path) {
    const plots::Picture picture = plots::lay_out(figure);
    plots::write_pages({&picture, 1}, path);
}

}  // namespace hemera
