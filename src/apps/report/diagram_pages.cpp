#include "apps/report/diagram_pages.hpp"

#include <algorithm>

#include "apps/report/feynman.hpp"
#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "io/plots/label_text.hpp"
#include "io/plots/picture_file.hpp"

namespace hemera::report {

namespace {

constexpr std::uint64_t most_diagrams_in_pdf = 5000;
constexpr std::uint64_t most_diagrams_in_svg = 2000;
constexpr std::uint64_t most_diagrams_in_png = 200;

/// Moves the shapes of a picture onto a page, with the picture's upper left corner at `corner`.
void paste(plots::Picture picture, plots::Point corner, plots::Picture& page) {
    const auto shift = [&](plots::Point& point) { point = {point.x + corner.x, point.y + corner.y}; };
    for (auto& shape : picture.shapes) {
        if (auto* line = std::get_if<plots::Polyline>(&shape)) std::ranges::for_each(line->points, shift);
        if (auto* polygon = std::get_if<plots::Polygon>(&shape)) std::ranges::for_each(polygon->corners, shift);
        if (auto* dot = std::get_if<plots::Dot>(&shape)) shift(dot->centre);
        if (auto* label = std::get_if<plots::Label>(&shape)) shift(label->at);
        page.shapes.push_back(std::move(shape));
    }
}

void add_caption_line(plots::Picture& picture, const std::string& text, double size) {
    picture.height += 1.4 * size;
    picture.shapes.emplace_back(plots::fitted_label(
        {text, {picture.width / 2, picture.height - size}, size, plots::Label::Anchor::middle}, picture.width));
}

std::vector<plots::Picture> captioned_pictures(const std::vector<SubprocessDiagrams>& subprocesses) {
    std::vector<plots::Picture> pictures;
    for (const auto& [name, diagrams] : subprocesses) {
        for (std::size_t i = 0; i < diagrams.size(); ++i) {
            throw_if_interrupted();
            plots::Picture& picture = pictures.emplace_back(feynman_picture(diagrams[i].diagram, LegNumbers::shown));
            add_caption_line(picture, name, 11);
            add_caption_line(picture, fmt::format("{} of {}, {}", i + 1, diagrams.size(), diagrams[i].orders), 9);
        }
    }
    return pictures;
}

}  // namespace

void require_room_for_diagrams(std::uint64_t count, const std::filesystem::path& output) {
    if (count > most_diagrams_in_pdf)
        throw InputError(
            "the process has {} diagrams, and the limit is {}. Name single flavours, limit the coupling orders, or "
            "exclude particles with '/'.",
            count, most_diagrams_in_pdf);
    const plots::PlotFormat format = plots::plot_format_of(output);
    const std::uint64_t most = format == plots::PlotFormat::png ? most_diagrams_in_png : most_diagrams_in_svg;
    if (format != plots::PlotFormat::pdf && count > most)
        throw InputError("{}: the process has {} diagrams, and the limit in this format is {}. Write a .pdf.",
                         output.string(), count, most);
}

void write_diagrams(const std::vector<SubprocessDiagrams>& subprocesses, const std::filesystem::path& output) {
    constexpr double gutter = 16;
    std::vector<plots::Picture> pictures = captioned_pictures(subprocesses);
    HEMERA_EXPECT(!pictures.empty());
    plots::Point cell{0, 0};
    for (const plots::Picture& picture : pictures)
        cell = {std::max(cell.x, picture.width + gutter), std::max(cell.y, picture.height + gutter)};
    const bool has_pages = plots::plot_format_of(output) == plots::PlotFormat::pdf;
    const std::size_t per_page = has_pages ? std::min<std::size_t>(12, pictures.size()) : pictures.size();
    const std::size_t columns = std::min<std::size_t>(has_pages ? 3 : 4, per_page);
    const std::size_t rows = (per_page + columns - 1) / columns;

    std::vector<plots::Picture> pages;
    for (std::size_t i = 0; i < pictures.size(); ++i) {
        if (i % per_page == 0)
            pages.push_back(
                {gutter + cell.x * static_cast<double>(columns), gutter + cell.y * static_cast<double>(rows)});
        const std::size_t row = i % per_page / columns;
        const plots::Point corner{cell.x * static_cast<double>(i % columns) + (gutter + cell.x - pictures[i].width) / 2,
                                  cell.y * static_cast<double>(row + 1) - pictures[i].height};
        paste(std::move(pictures[i]), corner, pages.back());
    }
    plots::write_pages(pages, output);
}

}  // namespace hemera::report
