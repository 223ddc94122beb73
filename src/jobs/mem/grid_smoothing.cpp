#include "jobs/mem/grid_smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <valarray>

namespace hemera {

namespace {

using Line = std::valarray<double>;

constexpr std::size_t terms_of_parabola = 3;

/// An orthonormal basis of the parabolas on these points, by Gram and Schmidt's method.
std::vector<Line> parabolas_on(const std::vector<double>& axis) {
    Line x(axis.data(), axis.size());
    x -= x.sum() / static_cast<double>(x.size());
    std::vector<Line> basis;
    for (Line next(1.0, x.size()); basis.size() < terms_of_parabola; next *= x) {
        for (const Line& earlier : basis) next -= earlier * Line(earlier * next).sum();
        next /= std::sqrt(Line(next * next).sum());
        basis.push_back(next);
    }
    return basis;
}

void smooth_line(const std::vector<Line>& basis, const std::vector<Estimate*>& line) {
    if (std::ranges::any_of(line, [](const Estimate* estimate) { return !(estimate->value > 0); })) return;
    Line logarithms(line.size());
    for (std::size_t i = 0; i < line.size(); ++i) logarithms[i] = std::log(line[i]->value);
    Line fitted(0.0, line.size());
    for (const Line& term : basis) fitted += term * Line(term * logarithms).sum();
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (std::abs(fitted[i] - logarithms[i]) * line[i]->value > line[i]->error()) return;
    }
    for (std::size_t i = 0; i < line.size(); ++i) line[i]->value = std::exp(fitted[i]);
}

}  // namespace

void smooth_over_grid(const std::vector<std::vector<double>>& axes, const std::vector<Estimate*>& values) {
    std::size_t stride = values.size();
    for (const std::vector<double>& axis : axes) {
        stride /= axis.size();
        if (axis.size() <= terms_of_parabola) continue;
        const std::vector<Line> basis = parabolas_on(axis);
        for (std::size_t first = 0; first < values.size(); ++first) {
            if (first / stride % axis.size() != 0) continue;
            std::vector<Estimate*> line(axis.size());
            for (std::size_t i = 0; i < line.size(); ++i) line[i] = values[first + i * stride];
            smooth_line(basis, line);
        }
    }
}

}  // namespace hemera
