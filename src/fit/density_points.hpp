#pragma once

#include "device/device.hpp"
#include "fit/sample_model.hpp"

namespace hemera {

/// A sample's density and its parts at any points, on the CPU. It serves toys, plots and messages.
class DensityPoints {
  public:
    static constexpr std::size_t size = 1024;

    DensityPoints(const SampleModel& model, const Numbers& parameters, Device& host);

    /// The points' values, for the caller to fill.
    double* column(std::size_t index) { return batch_[index]; }
    void evaluate() { program_->run(batch_, {}); }
    /// The whole density, and from 1 on its parts.
    const double* result(std::size_t index) const { return batch_[first_result_ + index]; }

    std::vector<std::string> part_names;

  private:
    std::size_t first_result_;
    std::shared_ptr<const Program> program_;
    Batch batch_;
};

/// "x = 1.5, y = 2"
std::string event_text(const SampleModel& model, const std::function<double(std::size_t column)>& value_of);

}  // namespace hemera
