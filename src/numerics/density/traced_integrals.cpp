#include "numerics/density/traced_integrals.hpp"

#include <algorithm>
#include <mutex>

#include "core/support/contracts.hpp"
#include "core/support/interrupt.hpp"
#include "numerics/density/quadrature.hpp"

namespace hemera {

namespace {

const std::vector<QuadratureNode>& rule_with(std::size_t points) {
    static std::mutex mutex;
    static std::map<std::size_t, std::vector<QuadratureNode>> rules;
    const std::scoped_lock lock(mutex);
    std::vector<QuadratureNode>& rule = rules[points];
    if (rule.empty()) rule = gauss_legendre(points);
    return rule;
}

/// Sorts by exchanges that do not depend on the values, as traced numbers need it.
void sort_by_place(std::vector<Landmark>& landmarks) {
    for (std::size_t end = landmarks.size(); end > 1; --end) {
        for (std::size_t i = 1; i < end; ++i) {
            const Landmark first = landmarks[i - 1];
            const Landmark second = landmarks[i];
            const Mask is_ordered = first.place < second.place;
            landmarks[i - 1] = {min(first.place, second.place), select(is_ordered, first.width, second.width)};
            landmarks[i] = {max(second.place, first.place), select(is_ordered, second.width, first.width)};
        }
    }
}

/// Near a narrow peak, the nodes of a wide one must also resolve the narrow one's tail.
std::vector<Landmark> narrowed_by_neighbours(const std::vector<Landmark>& landmarks) {
    std::vector<Landmark> found = landmarks;
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (std::size_t j = 0; j < found.size(); ++j) {
            if (i != j) found[i].width = min(found[i].width, abs(found[i].place - found[j].place) + landmarks[j].width);
        }
    }
    return found;
}

}  // namespace

Scaled integral_over(const Bin& bin, const std::set<std::size_t>& columns, Scope scope,
                     const std::function<Scaled(Scope&)>& integrand) {
    const std::vector<QuadratureNode>& rule = rule_with(bin.points);
    std::vector<Scaled> terms;
    const std::function<void(std::set<std::size_t>::const_iterator, double)> add_from = [&](auto column, double share) {
        if (column == columns.end()) return terms.push_back(Scaled{share} * integrand(scope));
        const auto [low, high] = bin.sides.at(*column);
        for (const auto& [place, weight] : rule) {
            scope.columns[*column] = low + place * (high - low);
            add_from(std::next(column), share * weight);
        }
    };
    throw_if_interrupted();
    add_from(columns.begin(), 1);
    Real volume = 1;
    for (const std::size_t column : columns) volume *= bin.sides.at(column)[1] - bin.sides.at(column)[0];
    return Scaled{volume} * sum_of(terms);
}

Scaled integral_around(std::vector<Landmark> landmarks, Real from, Real to, std::size_t points,
                       const std::function<Scaled(Real)>& integrand) {
    HEMERA_EXPECT(!landmarks.empty());
    constexpr double least_relative_width = 1e-12;
    for (auto& [place, width] : landmarks) {
        place = clamp(place, from, to);
        width = clamp(abs(width), least_relative_width * (to - from), to - from);
    }
    sort_by_place(landmarks);
    landmarks = narrowed_by_neighbours(landmarks);
    std::vector<Scaled> terms;
    const auto add_side = [&](const Landmark& landmark, double direction, Real end) {
        throw_if_interrupted();
        const Real ratio = direction * (end - landmark.place) / landmark.width;
        const Real reach = log(ratio + sqrt(1 + square(ratio)));
        for (const auto& [share, weight] : rule_with(points)) {
            const Real rising = exp(share * reach);
            const Real falling = 1 / rising;
            const Real length = (0.5 * weight) * (reach * landmark.width) * (rising + falling);
            const Real node = landmark.place + (0.5 * direction) * landmark.width * (rising - falling);
            terms.push_back(Scaled{length} * integrand(node));
        }
    };
    for (std::size_t i = 0; i < landmarks.size(); ++i) {
        const Real place = landmarks[i].place;
        add_side(landmarks[i], -1, i == 0 ? from : (landmarks[i - 1].place + place) / 2);
        add_side(landmarks[i], 1, i + 1 == landmarks.size() ? to : (place + landmarks[i + 1].place) / 2);
    }
    return sum_of(terms);
}

std::vector<Landmark> merged(const std::vector<Landmark>& landmarks) {
    std::vector<Landmark> found;
    for (const Landmark& landmark : landmarks) {
        // The difference of a traced value and itself is the constant 0.
        const auto same =
            std::ranges::find_if(found, [&](const auto& other) { return (other.place - landmark.place).is(0); });
        if (same == found.end()) {
            found.push_back(landmark);
        } else {
            same->width = min(abs(same->width), abs(landmark.width));
        }
    }
    return found;
}

}  // namespace hemera
