#include "io/plots/picture_file.hpp"

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "io/plots/cairo_module.hpp"
#include "io/plots/svg.hpp"

namespace hemera::plots {

namespace {

std::string plot_content(std::span<const Picture> pages, const std::filesystem::path& path) {
    const PlotFormat format = plot_format_of(path);
    HEMERA_EXPECT(pages.size() == 1 || (format == PlotFormat::pdf && !pages.empty()));
    if (format == PlotFormat::svg) return svg_of(pages[0]);
    const CairoModule& cairo = cairo_module(path);
    return format == PlotFormat::pdf ? cairo.pdf_of(pages) : cairo.png_of(pages[0]);
}

}  // namespace

PlotFormat plot_format_of(const std::filesystem::path& path) {
    const std::string ending = lower_case(path.extension().string());
    if (ending == ".svg") return PlotFormat::svg;
    if (ending == ".pdf") return PlotFormat::pdf;
    if (ending == ".png") return PlotFormat::png;
    throw InputError("{}: a plot's name must end in .svg, .png or .pdf.", path.string());
}

void write_pages(std::span<const Picture> pages, const std::filesystem::path& path) {
    const std::string content = plot_content(pages, path);
    PendingFile file(path);
    file.write(content);
    file.commit();
}

}  // namespace hemera::plots
