#include "physics/pdf/pdf_members.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

#include "core/support/contracts.hpp"
#include "physics/pdf/continuation.hpp"

namespace hemera {

PdfMembers::Axis::Axis(const std::vector<double>& values) : knots_(values), weights_(knots_.intervals()) {
    std::ranges::transform(values, std::back_inserter(logarithms_), [](double value) { return std::log(value); });
    for (std::size_t interval = 0; interval < weights_.size(); ++interval) {
        for (std::size_t i = 0; i < 4; ++i)
            weights_[interval][i] =
                knots_.spline(interval, [&](std::size_t knot) { return knot + 1 == interval + i ? 1 : 0; });
    }
}

std::size_t PdfMembers::Axis::interval_of(double value) const {
    const std::vector<double>& values = knots_.values();
    return static_cast<std::size_t>(std::upper_bound(values.begin() + 1, values.end() - 1, value) - values.begin()) - 1;
}

PdfMembers::Stencil PdfMembers::Axis::stencil(std::size_t interval, double value, bool is_linear) const {
    const double t = (std::log(value) - logarithms_[interval]) / (logarithms_[interval + 1] - logarithms_[interval]);
    // At the ends of the axis an outer knot is missing. Its weight is zero, so its neighbour can stand in.
    Stencil stencil{.knots = {std::max<std::size_t>(interval, 1) - 1, interval, interval + 1,
                              std::min(interval + 2, knots_.intervals())},
                    .weights = {0, 1 - t, t, 0}};
    for (std::size_t i = 0; i < 4 && !is_linear; ++i) {
        const Cubic& c = weights_[interval][i];
        stencil.weights[i] = c[0] + t * (c[1] + t * (c[2] + t * c[3]));
    }
    return stencil;
}

bool PdfMembers::have_same_layout(const PdfData& one, const PdfData& other) {
    const auto layout = [](const PdfData& data) {
        return std::tie(data.x, data.q_squared, data.flavours, data.force_positive, data.freezes_outside);
    };
    return layout(one) == layout(other);
}

PdfMembers::PdfMembers(std::span<const PdfData> members)
    : size_(members.size()),
      groups_((size_ + lanes - 1) / lanes),
      x_(members[0].x),
      q_squared_(members[0].q_squared),
      flavours_(members[0].flavours),
      force_positive_(members[0].force_positive),
      freezes_outside_(members[0].freezes_outside),
      values_(members[0].values.size() * groups_) {
    const std::size_t knots = members[0].x.size() * members[0].q_squared.size();
    for (std::size_t knot = 0; knot < knots; ++knot) {
        for (std::size_t member = 0; member < size_; ++member) {
            const double* const row = &members[member].values[knot * flavours_.size()];
            for (std::size_t flavour = 0; flavour < flavours_.size(); ++flavour)
                values_[(flavour * knots + knot) * groups_ + member / lanes][member % lanes] = row[flavour];
        }
    }
}

void PdfMembers::evaluate(int pdg, double x, double scale_squared, std::span<double> densities) const {
    HEMERA_EXPECT(densities.size() == size_);
    const auto flavour = static_cast<std::size_t>(std::ranges::find(flavours_, pdg) - flavours_.begin());
    if (flavour == flavours_.size()) {
        std::ranges::fill(densities, 0.0);
        return;
    }
    const std::vector<double>& scales = q_squared_.knots().values();
    if (freezes_outside_ ||
        (x >= x_.knots().values().front() && scale_squared >= scales.front() && scale_squared <= scales.back())) {
        interpolate(flavour, x, scale_squared, 0, densities);
    } else {
        for (std::size_t member = 0; member < size_; ++member)
            densities[member] = extrapolate(flavour, x, scale_squared, member);
    }
    if (force_positive_ == 0) return;
    for (double& density : densities) density = std::max(density, force_positive_ == 1 ? 0 : 1e-10);
}

void PdfMembers::interpolate(std::size_t flavour, double x, double scale_squared, std::size_t first,
                             std::span<double> densities) const {
    const std::vector<double>& xs = x_.knots().values();
    const std::vector<double>& scales = q_squared_.knots().values();
    x = std::clamp(x, xs.front(), xs.back());
    scale_squared = std::clamp(scale_squared, scales.front(), scales.back());
    const std::size_t q_interval = q_squared_.interval_of(scale_squared);
    const Stencil in_q = q_squared_.stencil(q_interval, scale_squared, false);
    // As in LHAPDF, a subgrid with only two knots in Q^2 is interpolated linearly in log x too.
    const Stencil in_x = x_.stencil(x_.interval_of(x), x, q_squared_.knots().is_whole_subgrid(q_interval));

    std::array<const Lanes*, 16> rows{};
    std::array<double, 16> weights{};
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::size_t knot = (flavour * scales.size() + in_q.knots[i / 4]) * xs.size() + in_x.knots[i % 4];
        rows[i] = &values_[knot * groups_ + first / lanes];
        weights[i] = in_q.weights[i / 4] * in_x.weights[i % 4];
    }
    for (std::size_t group = 0; group * lanes < densities.size(); ++group) {
        Lanes sums{};
        for (std::size_t i = 0; i < rows.size(); ++i) {
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += weights[i] * rows[i][group][lane];
        }
        const std::span<double> rest = densities.subspan(group * lanes);
        rest.size() >= lanes ? std::copy_n(sums.begin(), lanes, rest.begin())
                             : std::copy_n(sums.begin(), rest.size(), rest.begin());
    }
}

double PdfMembers::extrapolate(std::size_t flavour, double x, double scale_squared, std::size_t member) const {
    const auto at = [&](Real at_x, Real at_q) {
        Lanes group{};
        interpolate(flavour, at_x.constant(), at_q.constant(), member / lanes * lanes, group);
        return group[member % lanes];
    };
    return continue_beyond_grid(x_.knots().values(), q_squared_.knots().values(), x, scale_squared, at).constant();
}

}  // namespace hemera
