#include "io/plots/figure_layout.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/support/contracts.hpp"
#include "io/plots/label_text.hpp"
#include "io/plots/legend.hpp"

namespace hemera::plots {

namespace {

// All lengths are in points.
constexpr std::size_t panels_per_row = 3;
constexpr double panel_width = 480;
/// The frames of a panel are this high together, however much room its title and its legend take above them.
constexpr double frames_height = 300;
constexpr double pulls_height = 70;
constexpr double gap_above_pulls = 14;
constexpr double left_margin = 70;
constexpr double right_margin = 24;
constexpr double bottom_margin = 54;
constexpr double title_height = 30;
constexpr double large_type = 13;
constexpr double usual_frame_width = panel_width - left_margin - right_margin;

Figure::Curve data_points(const Figure::Panel& panel) {
    return {.name = panel.data.name,
            .x = panel.data.x,
            .y = panel.data.y,
            .style = Figure::Style::points,
            .errors = panel.errors};
}

Axis x_axis_of(const Figure::Panel& panel) {
    std::vector<double> values = panel.data.x;
    for (const Figure::Curve& curve : panel.curves) values.insert(values.end(), curve.x.begin(), curve.x.end());
    return {values, panel.has_logarithmic_x ? Axis::Scale::logarithmic : Axis::Scale::linear, 0};
}

Axis y_axis_of(const Figure::Panel& panel) {
    std::vector<double> values;
    const auto add = [&](const Figure::Curve& curve) {
        values.insert(values.end(), curve.y.begin(), curve.y.end());
        values.insert(values.end(), curve.y_upper.begin(), curve.y_upper.end());
        for (std::size_t i = 0; i < curve.errors.size(); ++i) {
            values.push_back(curve.y[i] + curve.errors[i]);
            if (panel.y_axis == Figure::YAxis::fitted) values.push_back(curve.y[i] - curve.errors[i]);
        }
    };
    std::ranges::for_each(panel.curves, add);
    add(data_points(panel));
    if (panel.y_axis == Figure::YAxis::from_zero) values.push_back(0);
    const bool is_logarithmic = panel.y_axis == Figure::YAxis::logarithmic;
    return {values, is_logarithmic ? Axis::Scale::logarithmic : Axis::Scale::linear, 0.05};
}

/// The axis of the pulls is symmetric, and reaches at least three standard deviations.
Axis pull_axis_of(const Figure::Panel& panel) {
    std::vector<double> values{-3, 3};
    for (const double pull : panel.pulls) values.insert(values.end(), {-pull, pull});
    return {values, Axis::Scale::linear, 0.08};
}

/// A legend stands above the frame, where it hides nothing, unless the panel asks for the corner and it fits there.
bool has_legend_in_corner(const Figure::Panel& panel) {
    constexpr std::size_t most_entries = 8;
    return panel.has_legend_below && panel.curves.size() <= most_entries;
}

Legend legend_of(const Figure::Panel& panel) {
    if (has_legend_in_corner(panel)) return {panel, 0.7 * usual_frame_width, Legend::Flow::column};
    return {panel, usual_frame_width, Legend::Flow::rows};
}

/// The room that the title and the legend need above the frame.
double heading_height(const Figure::Panel& panel) {
    return title_height + (has_legend_in_corner(panel) ? 0 : legend_of(panel).height() + 4);
}

/// Draws one panel, whose main frame starts at the height `frame_top`.
class PanelLayout {
  public:
    PanelLayout(Picture& picture, const Figure::Panel& panel, double left, double frame_top)
        : picture_(picture),
          panel_(panel),
          x_(x_axis_of(panel)),
          y_(y_axis_of(panel)),
          left_(left),
          main_{.left = left + left_margin,
                .top = frame_top,
                .right = left + panel_width - right_margin,
                .bottom = frame_top + frames_height} {
        if (panel.has_data()) main_.bottom -= pulls_height + gap_above_pulls;
        // Long numbers along y push the frame to the right.
        for (const Axis::Tick& tick : vertical_ticks(y_, main_.height()))
            main_.left = std::max(main_.left, left + 3 * large_type + text_width(tick.label, small_type));
    }

    void draw() {
        Frame frame(picture_, main_, x_, y_);
        frame.draw_axes();
        const std::vector<Pen> pens = pens_of(panel_);
        for (std::size_t i = 0; i < pens.size(); ++i) frame.draw_curve(panel_.curves[i], pens[i]);
        if (panel_.has_data()) {
            frame.draw_curve(data_points(panel_), {});
            draw_pulls();
        } else {
            frame.draw_x_numbers();
        }
        draw_y_label(panel_.y_label, main_);
        draw_centred(panel_.x_label, main_.top + frames_height + 3 * large_type);
        draw_centred(panel_.title, main_.top - heading_height(panel_) + title_height - 8);
        draw_legend();
    }

  private:
    void draw_pulls() {
        const Box box{.left = main_.left,
                      .top = main_.bottom + gap_above_pulls,
                      .right = main_.right,
                      .bottom = main_.top + frames_height};
        Frame frame(picture_, box, x_, pull_axis_of(panel_));
        frame.draw_axes();
        frame.draw_x_numbers();
        const double zero = (box.top + box.bottom) / 2;
        picture_.shapes.emplace_back(
            Polyline{.points = {{box.left, zero}, {box.right, zero}}, .colour = {128, 128, 128}});
        frame.draw_curve({.name = "", .x = panel_.data.x, .y = panel_.pulls, .style = Figure::Style::points}, {});
        draw_y_label("pull", box);
    }

    void draw_legend() {
        constexpr double inset = 8;
        const Legend legend = legend_of(panel_);
        legend.draw(picture_,
                    has_legend_in_corner(panel_)
                        ? Point{main_.right - legend.width() - inset, main_.bottom - legend.height() - inset}
                        : Point{std::min(main_.left, main_.right - legend.width()), main_.top - legend.height() - 4});
    }

    void draw_centred(const std::string& text, double baseline) {
        const Point at{(main_.left + main_.right) / 2, baseline};
        draw_label({.text = text, .at = at, .size = large_type, .anchor = Label::Anchor::middle}, main_.width());
    }

    void draw_y_label(const std::string& text, const Box& box) {
        const Point at{left_ + 1.6 * large_type, (box.top + box.bottom) / 2};
        draw_label({.text = text, .at = at, .size = large_type, .anchor = Label::Anchor::middle, .runs_upwards = true},
                   box.height());
    }

    void draw_label(Label label, double room) {
        if (!label.text.empty()) picture_.shapes.emplace_back(fitted_label(std::move(label), room));
    }

    Picture& picture_;
    const Figure::Panel& panel_;
    Axis x_;
    Axis y_;
    double left_;
    Box main_;
};

}  // namespace

Picture lay_out(const Figure& figure) {
    HEMERA_EXPECT(!figure.panels.empty());
    Picture picture{.width = panel_width * static_cast<double>(std::min(figure.panels.size(), panels_per_row))};
    for (std::span rest(figure.panels); !rest.empty();) {
        const std::span row = rest.first(std::min(rest.size(), panels_per_row));
        rest = rest.subspan(row.size());
        double heading = 0;
        for (const Figure::Panel& panel : row) heading = std::max(heading, heading_height(panel));
        for (double left = 0; const Figure::Panel& panel : row) {
            PanelLayout(picture, panel, left, picture.height + heading).draw();
            left += panel_width;
        }
        picture.height += heading + frames_height + bottom_margin;
    }
    return picture;
}

}  // namespace hemera::plots
