#include "io/plots/pen.hpp"

namespace hemera::plots {

std::vector<Pen> pens_of(const Figure::Panel& panel) {
    // This is Okabe and Ito's palette, whose colours stay distinct for colour-blind readers.
    constexpr std::array<Colour, 6> palette{
        {{0, 114, 178}, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}}};
    constexpr double opacity_of_band = 0.22;

    std::vector<Pen> pens;
    pens.reserve(panel.curves.size());
    for (std::size_t colours_used = 0; const Figure::Curve& curve : panel.curves) {
        // Points without a name are the error bars of the curve before them.
        if (curve.style == Figure::Style::points && curve.name.empty() && !pens.empty()) {
            pens.push_back(pens.back());
            continue;
        }
        const bool is_term_of_model = panel.has_data() && colours_used > 0;
        const bool repeats_a_colour = colours_used / palette.size() % 2 == 1;
        pens.push_back(
            {.colour = palette[colours_used % palette.size()],
             .is_dashed = curve.style == Figure::Style::dashed_line || is_term_of_model || repeats_a_colour});
        if (curve.style == Figure::Style::band) {
            pens.back().colour.opacity = opacity_of_band;
        } else {
            ++colours_used;
        }
    }
    return pens;
}

}  // namespace hemera::plots
