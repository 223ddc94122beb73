#include "apps/report/event_display.hpp"

#include "io/plots/frame.hpp"
#include "io/plots/svg.hpp"
#include "physics/tracker_design/helix.hpp"

namespace hemera::report {

namespace {

using plots::Point;

constexpr double display_height = 330;
constexpr double display_margin = 52;

class EventDisplay {
  public:
    EventDisplay(const Json& event, View view) : view_(view) {
        for (const Json& hit : event.at("other_hits")) other_hits_.push_back(projected(hit.get<tracker::Vector3>()));
        for (const Json& hit : event.at("track_hits")) track_hits_.push_back(projected(hit.get<tracker::Vector3>()));
        for (const Json& track : event.at("tracks")) add_track(track);
        // Equal scales keep circles round.
        if (view == View::across) reach_.x = reach_.y = std::max(reach_.x, reach_.y);
    }

    plots::Picture draw(const std::string& length_unit) const {
        const bool is_across = view_ == View::across;
        const plots::Box box{.left = display_margin + 8,
                             .top = 8,
                             .right = display_margin + 8 + display_height * (is_across ? 1 : 1.6),
                             .bottom = 8 + display_height};
        const plots::Axis x({-reach_.x, reach_.x}, plots::Axis::Scale::linear, 0.02);
        const plots::Axis y({is_across ? -reach_.y : 0, reach_.y}, plots::Axis::Scale::linear, 0.02);
        const auto placed = [&](Point at) {
            return Point{box.left + box.width() * x.fraction(at.x), box.bottom - box.height() * y.fraction(at.y)};
        };
        plots::Picture picture{.width = box.right + 16, .height = box.bottom + display_margin - 8};
        plots::Frame frame(picture, box, x, y);
        frame.draw_axes();
        frame.draw_x_numbers();
        for (const Point hit : other_hits_) picture.shapes.emplace_back(plots::Dot{placed(hit), 0.8, {150, 150, 150}});
        for (plots::Polyline track : tracks_) {
            for (Point& point : track.points) point = placed(point);
            picture.shapes.emplace_back(std::move(track));
        }
        for (const Point hit : track_hits_) picture.shapes.emplace_back(plots::Dot{placed(hit), 1.1, {}});
        add_label(picture, (is_across ? "x in " : "z in ") + length_unit,
                  {(box.left + box.right) / 2, box.bottom + 36});
        add_label(picture, (is_across ? "y in " : "r in ") + length_unit, {14, (box.top + box.bottom) / 2}, true);
        return picture;
    }

  private:
    static void add_label(plots::Picture& picture, std::string text, Point at, bool runs_upwards = false) {
        picture.shapes.emplace_back(plots::Label{.text = std::move(text),
                                                 .at = at,
                                                 .size = plots::small_type,
                                                 .anchor = plots::Label::Anchor::middle,
                                                 .runs_upwards = runs_upwards});
    }

    /// Also widens the range of the axes to hold the point.
    Point projected(const tracker::Vector3& at) {
        const Point point = view_ == View::across ? Point{at[0], at[1]} : Point{at[2], tracker::radius_of(at)};
        reach_ = {std::max(reach_.x, std::abs(point.x)), std::max(reach_.y, std::abs(point.y))};
        return point;
    }

    void add_track(const Json& track) {
        constexpr int pieces = 12;
        const auto [phi, d0, curvature, cot_theta, z0, end] = track.get<std::array<double, 6>>();
        if (curvature == 0) return;
        const tracker::HostHelix helix{.phi = phi, .d0 = d0, .curvature = curvature, .cot_theta = cot_theta, .z0 = z0};
        const plots::Colour colour = curvature < 0 ? plots::Colour{213, 94, 0, 0.7} : plots::Colour{0, 114, 178, 0.7};
        plots::Polyline line{.points = {}, .colour = colour, .width = 0.6};
        for (int i = 0; i <= pieces; ++i) line.points.push_back(projected(helix.position(end * i / pieces)));
        tracks_.push_back(std::move(line));
    }

    View view_;
    Point reach_{0, 0};
    std::vector<Point> other_hits_;
    std::vector<Point> track_hits_;
    std::vector<plots::Polyline> tracks_;
};

}  // namespace

std::string event_display(const Json& event, View view, const std::string& length_unit) {
    const std::string file = plots::svg_of(EventDisplay(event, view).draw(length_unit));
    return file.substr(file.find("<svg"));
}

}  // namespace hemera::report
