// Takes sweeps through their plan on lists together, on a GPU.
//
// The host must know a list's size to allocate its arrays, and a sort's keys to choose its passes. So the work comes in
// legs, each of which ends with such a question to the device. The owner calls enqueue(), waits for the stream, and
// repeats that until the batch has an outcome.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

#include "runtime/device/list_sizes.hpp"
#include "runtime/gpu/list_program.hpp"

namespace hemera::gpu {

class ListBatch {
  public:
    enum class Outcome : std::uint8_t { open, complete, beyond_limit, out_of_memory };

    ListBatch(GpuDevice& device, Sweeps sweeps, Stream& stream, std::shared_ptr<const StreamProgress> progress);

    /// Enqueues the next leg. All earlier commands must have finished.
    void enqueue();
    /// After any outcome, the batch must be kept until its commands have finished.
    Outcome outcome() const { return outcome_; }
    const Sweeps& sweeps() const { return sweeps_; }
    /// The most bytes that the plan's arrays have taken at once.
    std::size_t peak_bytes() const { return peak_values_ * sizeof(double); }
    /// Gives the sweeps their outputs, or marks them as refused, or throws OutOfMemory, as the outcome has it.
    void deliver() const;

  private:
    const Recipe& recipe() const { return *sweeps_[0]->recipe; }
    const lists::Plan& plan() const { return *recipe().plan; }
    const Memory& memory_of(lists::ArrayId array) const { return arrays_[array]->memory; }
    DeviceArray operator[](lists::ArrayId array) const { return {memory_of(array), sizes_[array]}; }
    double* stage(std::size_t rows);
    void allocate(lists::ArrayId array, std::size_t rows);

    Outcome follow_plan();
    void begin();
    void upload(std::size_t input);
    void download(lists::ArrayId array);
    /// Enqueues the work that a step needs before its arrays can be made, and returns whether there is any.
    bool ask(const lists::Step& step);
    void count_rows(const lists::Choose& choose);
    void count_pairs(const lists::Expand& expand, std::size_t room);
    /// The rows of the step's list. For a test that the device has not been asked about, this is 0.
    std::size_t rows_of(const lists::Step& step) const;
    bool is_beyond_limit(const lists::Step& step) const { return rows_of(step) > sizes_.room_for(step); }
    void run_step(const lists::Step& step);

    ListOperands operands_of(const lists::KernelCall& call, std::size_t rows) const;
    void launch(const lists::KernelCall& call, const ListOperands& operands) const;
    void test_pairs(const lists::Expand& expand, std::size_t room, bool is_listing) const;
    void run(const lists::Map& map) const;
    void run(const lists::Choose& choose) const;
    void run(const lists::Expand& expand) const;
    void run(const lists::Sort& sort) const;
    void run(const lists::Search& search) const;
    void run(const lists::PrefixSum& sum) const;
    void run(const lists::Components& components) const;
    void run(const lists::Reduce& reduce) const;
    void run(const lists::Join& join) const;
    void run(const lists::Multiply& /*multiply*/) const {}

    GpuDevice& device_;
    Sweeps sweeps_;
    ListPrimitives primitives_;
    ListSizes sizes_;
    Outcome outcome_ = Outcome::open;
    std::exception_ptr shortage_;
    std::size_t step_ = 0;
    /// Whether the device has been asked about the current step.
    bool has_answer_ = false;
    std::vector<Buffer> arrays_;
    std::size_t values_ = 0;
    std::size_t peak_values_ = 0;
    Buffer zero_;
    /// The answer to a question is a count or a KeySurvey.
    Buffer answer_;
    Buffer pinned_answer_;
    /// Between the two halves of a test, these hold each row's outcomes, and the place of its first row in the new
    /// list.
    Buffer outcomes_;
    Buffer places_;
    /// The pinned memory of the current leg, and where in it the arrays of all outputs arrive.
    std::vector<Buffer> staged_;
    std::vector<const double*> downloaded_;
};

}  // namespace hemera::gpu
