// Evaluates a sample's density at chosen points on the CPU, for toys and plots.
#pragma once

#include "jit/ir/layout.hpp"
#include "jobs/fit/proposal.hpp"
#include "runtime/device/device.hpp"

namespace hemera {

/// A batch of points, and a kernel that evaluates a sample's density and its parts on them. The density is zero outside
/// the selected intervals.
class DensityPoints {
  public:
    /// The observables in `drawn` are drawn from the proposal, and the results are divided by the proposal's density.
    /// `size` is the number of points.
    DensityPoints(const SampleModel& model, const Numbers& parameters, const Proposal& proposal,
                  const std::set<std::size_t>& drawn, std::size_t size);

    void resize(std::size_t size);
    /// The caller fills this with uniform numbers in (0, 1) if the column is drawn, and otherwise with its values.
    double* input(std::size_t column) { return batch_[columns_.inputs[column]]; }
    void evaluate() { program_->run(batch_, {}); }
    /// The values of a column at which the density was evaluated.
    const double* values(std::size_t column) const { return batch_[columns_.values[column]]; }
    const double* density() const { return batch_[columns_.density]; }
    const double* part(std::size_t index) const { return batch_[parts_[index]]; }

    std::vector<std::string> part_names;
    /// The number of operations for one point.
    std::size_t operations = 0;

  private:
    struct PointColumns : Layout {
        explicit PointColumns(const SampleModel& model)
            : inputs(columns(Reals(model.columns.size()))),
              shared(columns(Reals(model.varies.size()))),
              values(columns(Reals(model.columns.size()))) {}

        Columns<Reals> inputs;
        Columns<Reals> shared;
        Columns<Reals> values;
        Column density = column();
    };

    PointColumns columns_;
    /// The columns of the parts follow the others. Only tracing tells how many there are.
    std::vector<Column> parts_;
    std::shared_ptr<const Program> program_;
    Numbers shared_;
    Batch batch_;
};

/// Describes an event for a message, as in "x = 1.5, y = 2".
std::string event_text(const SampleModel& model, const std::function<double(std::size_t column)>& value_of);

}  // namespace hemera
