#pragma once

#include <filesystem>
#include <vector>

#include "device/device.hpp"
#include "dispatch/dispatcher.hpp"
#include "process/skeleton.hpp"

namespace hemera {

/// |M|^2 at each point of a JSON or LHE file, in the frame of its momenta and with the model's alpha_s.
/// An LHE event is matched to the subprocess with its particles, in any order.
std::vector<double> matrix_elements(const Model& model, const std::vector<Subprocess>& subprocesses, Widths widths,
                                    const std::filesystem::path& momenta, Device& device, const Dispatcher& dispatcher);

}  // namespace hemera
