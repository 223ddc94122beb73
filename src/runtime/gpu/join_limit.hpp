// Learns how many sweeps of a plan on lists can share their launches. Only running them shows how long their lists get.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "runtime/device/list_sizes.hpp"

namespace hemera::gpu {

class JoinLimit {
  public:
    std::size_t sweeps() const { return sweeps_; }

    /// Notes that so many sweeps did not fit together.
    void halve(std::size_t sweeps) { sweeps_ = std::max<std::size_t>(1, sweeps / 2); }
    /// Notes that the device's memory ran out when the arrays took so many bytes.
    void note_shortage(std::size_t bytes) { bytes_with_room_ = static_cast<double>(bytes); }

    /// Notes a batch that has succeeded. The limit then rises as far as the batch's bytes suggest, but at most doubles.
    void note_success(std::size_t sweeps, std::size_t bytes, std::size_t most_bytes) {
        constexpr double share_to_use = 0.75;
        // A shortage may have been the work of other programs, so it is slowly forgotten.
        bytes_with_room_ *= 1 + 1.0 / 64;
        const double room = share_to_use * std::min(bytes_with_room_, static_cast<double>(most_bytes));
        const double growth = std::min(2.0, room / static_cast<double>(bytes + 1));
        sweeps_ =
            std::clamp(static_cast<std::size_t>(growth * static_cast<double>(sweeps)), sweeps_, most_joined_by_choice);
    }

  private:
    std::size_t sweeps_ = 128;
    double bytes_with_room_ = std::numeric_limits<double>::infinity();
};

}  // namespace hemera::gpu
