#include "apps/report/feynman.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "apps/report/diagram_layout.hpp"
#include "io/plots/label_text.hpp"
#include "io/plots/svg.hpp"

namespace hemera::report {

namespace {

using plots::Label;
using Segment = DiagramLayout::Segment;

double distance_between(Position point, const Segment& segment) {
    const Position along = segment.to - segment.from;
    const double share = std::norm(along) > 0 ? std::clamp(((point - segment.from) / along).real(), 0.0, 1.0) : 0;
    return std::abs(point - segment.from - share * along);
}

class DiagramDrawing {
  public:
    DiagramDrawing(const Diagram& diagram, LegNumbers numbers) {
        const DiagramLayout layout = layout_of(diagram);
        obstacles_ = layout.segments;
        double margin = 0;
        for (const Diagram::Line& line : diagram.lines) margin = std::max(margin, width_of(name_of(line)));
        margin = std::max(margin, 26.0) + (numbers == LegNumbers::shown ? 26 : 10);
        origin_ = {margin, 20};
        picture = {layout.width + 2 * margin, layout.height + 2 * origin_.imag()};

        for (std::size_t i = 0; i < diagram.lines.size(); ++i) {
            const Diagram::Line& line = diagram.lines[i];
            draw(line, layout.segments[i]);
            if (line.legs.is_single() && line.legs.first().value() == i) {
                name_leg(line, i == 0 ? layout.segments[i].from : layout.segments[i].to, numbers);
            } else {
                name_propagator(line, layout.segments[i]);
            }
        }
        for (const Position vertex : layout.vertices) picture.shapes.emplace_back(plots::Dot{point(vertex), 2.4, {}});
    }

    plots::Picture picture;

  private:
    static constexpr double type_size = 11;
    static constexpr double turn = 2 * std::numbers::pi;

    static Label name_of(const Diagram::Line& line) { return plots::fitted_label({line.name, {}, type_size}, 240); }
    static double width_of(const Label& label) { return plots::text_width(label.text, label.size); }

    plots::Point point(Position at) const { return {(origin_ + at).real(), (origin_ + at).imag()}; }

    /// The middle of the text's height lies at the position.
    void write(Label label, Position at, Label::Anchor anchor) {
        label.at = point(at + Position(0, 0.3 * label.size));
        label.anchor = anchor;
        picture.shapes.emplace_back(std::move(label));
    }

    void name_leg(const Diagram::Line& line, Position end, LegNumbers numbers) {
        const double outwards = end.real() > 0 ? 1 : -1;
        const Label::Anchor anchor = outwards > 0 ? Label::Anchor::start : Label::Anchor::end;
        const Label name = name_of(line);
        write(name, end + 6 * outwards, anchor);
        if (numbers == LegNumbers::shown)
            write({std::to_string(line.legs.first().value() + 1), {}, 7}, end + (10 + width_of(name)) * outwards,
                  anchor);
    }

    /// The least distance from the middle line of a text to any line or earlier text.
    double clearance_of(const Segment& text) const {
        double least = INFINITY;
        for (const Segment& obstacle : obstacles_) {
            for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0})
                least = std::min(least, distance_between(text.from + share * (text.to - text.from), obstacle));
        }
        return least;
    }

    /// Tries places on both sides of the line, from its middle outwards, and takes the first that is free.
    void name_propagator(const Diagram::Line& line, const Segment& segment) {
        constexpr double gap = 11;
        const Label name = name_of(line);
        const Position along = segment.to - segment.from;
        const Position aside = std::polar(1.0, std::arg(along) + (along.imag() > 1 ? turn : -turn) / 4);
        const double half = std::max(width_of(name) / 2 - 3, 0.0);
        Position best = segment.from;
        double most_room = -1;
        for (const double share : {0.5, 0.35, 0.65, 0.2, 0.8}) {
            for (const double side : {1.0, -1.0}) {
                const Position at = segment.from + share * along + side * aside * (gap + half * std::abs(aside.real()));
                const double room = std::min(clearance_of({at - half, at + half}), gap - 0.5);
                if (room <= most_room) continue;
                most_room = room;
                best = at;
            }
        }
        obstacles_.push_back({best - half, best + half});
        write(name, best, Label::Anchor::middle);
    }

    /// Draws a periodic line. `shape` gives the offset along and across the segment at each phase.
    template <class Shape>
    void stroke_periodic(const Segment& segment, double period, const Shape& shape) {
        constexpr int points_per_turn = 12;
        const Position along = segment.to - segment.from;
        const Position unit = std::polar(1.0, std::arg(along));
        const int count = points_per_turn * std::max(1, static_cast<int>(std::abs(along) / period));
        plots::Polyline line{{point(segment.from)}};
        for (int i = 1; i <= count; ++i) {
            // The offset fades over half a turn at each end, so that the lines at a vertex do not tangle.
            const double fading = std::min(1.0, 2.0 * std::min(i, count - i) / points_per_turn);
            const Position offset = fading * shape(turn * i / points_per_turn);
            line.points.push_back(point(segment.from + along * (1.0 * i / count) + unit * offset));
        }
        picture.shapes.emplace_back(std::move(line));
    }

    void stroke_straight(const Segment& segment, double shift, bool is_dashed) {
        const Position aside = std::polar(1.0, std::arg(segment.to - segment.from)) * Position(0, shift);
        picture.shapes.emplace_back(
            plots::Polyline{{point(segment.from + aside), point(segment.to + aside)}, {}, 1.1, is_dashed});
    }

    /// Scalars are dashed, and fermions solid. Vectors wave, or curl if they have colour, as a gluino does around its
    /// solid line. The lines of spin 3/2 and 2 are those of spin 1/2 and 1, doubled.
    void draw(const Diagram::Line& line, const Segment& segment) {
        const bool is_fermion = line.spin % 2 == 0;
        const bool is_gluino = is_fermion && line.has_colour && line.arrow == 0;
        for (const double shift : line.spin > 3 ? std::vector{-1.3, 1.3} : std::vector{0.0}) {
            if (is_fermion || line.spin < 3) stroke_straight(segment, shift, !is_fermion);
            if (!is_gluino && (is_fermion || line.spin < 3)) continue;
            stroke_periodic(segment, line.has_colour ? 7.5 : 9, [&](double phase) {
                return line.has_colour ? Position(3.2 * std::sin(phase), shift - 3.4 * std::cos(phase))
                                       : Position(0, shift + 2.6 * std::sin(phase));
            });
        }
        if (line.arrow == 0) return;
        const Position unit = std::polar(1.0, std::arg(segment.to - segment.from)) * (line.arrow > 0 ? 1.0 : -1.0);
        const Position middle = (segment.from + segment.to) / 2.0;
        picture.shapes.emplace_back(
            plots::Polygon{{point(middle + 5.0 * unit), point(middle + Position(-4, 3.3) * unit),
                            point(middle + Position(-4, -3.3) * unit)},
                           {}});
    }

    Position origin_;
    std::vector<Segment> obstacles_;
};

}  // namespace

plots::Picture feynman_picture(const Diagram& diagram, LegNumbers numbers) {
    return DiagramDrawing(diagram, numbers).picture;
}

std::string feynman_svg(const Diagram& diagram) {
    const std::string file = plots::svg_of(feynman_picture(diagram, LegNumbers::hidden));
    return file.substr(file.find("<svg"));
}

}  // namespace hemera::report
