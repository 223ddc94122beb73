// Reads which MINOS errors, profiles and contours a fit's card asks for.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "numerics/density/interval.hpp"

namespace hemera {

struct FitCard;

/// Parameters are given by their indices in the card.
struct ErrorRequests {
    struct Profile {
        std::size_t parameter;
        /// Without a range, the profile reaches three errors to each side.
        std::optional<Interval> range{};
        std::size_t points = 25;
    };

    std::vector<std::size_t> minos;
    std::vector<Profile> profiles;
    std::vector<std::array<std::size_t, 2>> contours;
    /// The chance that each contour holds the true pair of values.
    std::vector<double> contour_levels{0.683, 0.954};
};

/// The card's parameters must have been read.
ErrorRequests read_error_requests(const FitCard& card);

}  // namespace hemera
