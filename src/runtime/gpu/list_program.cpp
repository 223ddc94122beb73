#include "runtime/gpu/list_program.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace hemera::gpu {

jit::ListLimits list_limits(const Properties& properties) {
    // Small blocks fit more threads of a long kernel into a multiprocessor's registers.
    constexpr std::size_t most_threads = 128;
    // Besides its slots, a kernel has at most this many arguments.
    constexpr std::size_t other_arguments = 20;
    return {.threads = std::min(most_threads, properties.block_limits.threads),
            .arrays = properties.argument_bytes / sizeof(std::uint64_t) - other_arguments};
}

ListProgram::ListProgram(GpuDevice& device, const jit::Kernel& kernel, std::shared_ptr<const Module> module,
                         std::size_t place)
    : module_(std::move(module)),
      place_(place),
      threads_(list_limits(device.properties()).threads),
      slots_(jit::list_slots(kernel)),
      passed_slots_(std::min(slots_.size(), list_limits(device.properties()).arrays)),
      parameter_count_(kernel.parameters.size()),
      tables_(kernel.tables) {
    if (parameter_count_ > 0) parameters_ = device.copy_to_device(std::as_bytes(std::span(kernel.parameters)));
    for (const jit::Table& table : tables_) constants_.push_back(table->empty() ? nullptr : device.copy_of(table));
}

void ListProgram::run(Batch& /*batch*/, std::span<const double> /*arguments*/) const {
    throw std::logic_error("a kernel of a plan on lists cannot run on a batch");
}

DeviceArray ListProgram::array_for(const jit::ListSlot& slot, const ListOperands& operands) const {
    if (slot.kind == jit::ListSlot::Kind::parameters) return {parameters_->memory, parameter_count_};
    if (slot.kind != jit::ListSlot::Kind::table)
        return operands.columns[slot.number - lists::first_loaded_column].value_or(DeviceArray{operands.zero, 0});
    const std::optional<DeviceArray>& array = operands.tables[slot.number];
    if (!array) return {(*constants_[slot.number])->memory, tables_[slot.number]->size()};
    return array->rows > 0 ? *array : DeviceArray{operands.zero, 1};
}

void ListProgram::launch(const ListPrimitives& primitives, const ListOperands& operands) const {
    if (operands.rows == 0) return;
    std::vector<DeviceArray> arrays;
    arrays.reserve(slots_.size());
    for (const jit::ListSlot& slot : slots_) arrays.push_back(array_for(slot, operands));
    std::size_t stride = 0;
    for (std::size_t i = passed_slots_; i < slots_.size(); ++i) stride = std::max(stride, arrays[i].rows);
    // A result that is not stored still has its place in the bundle.
    if (passed_slots_ < slots_.size()) stride = std::max(stride, operands.rows);
    const Buffer bundle = primitives.take((slots_.size() - passed_slots_) * stride);
    const auto is_result = [&](std::size_t i) { return slots_[i].kind == jit::ListSlot::Kind::result; };

    for (std::size_t i = passed_slots_; i < slots_.size(); ++i) {
        if (is_result(i)) continue;
        primitives.copy(std::array{ListPrimitives::Copy{arrays[i].memory, bundle->memory}},
                        {.rows = arrays[i].rows, .to_row = (i - passed_slots_) * stride});
    }
    std::vector<Argument> list{operands.rows};
    for (std::size_t i = 0; i < jit::most_arguments; ++i)
        list.emplace_back(i < operands.arguments.size() ? operands.arguments[i] : 0);
    list.insert(list.end(), {operands.zero, bundle->memory, stride});
    list.insert(list.end(), operands.of_pairs.begin(), operands.of_pairs.end());
    for (std::size_t i = 0; i < passed_slots_; ++i) list.emplace_back(arrays[i].memory);
    primitives.stream().launch({*module_, place_, blocks_for(operands.rows, threads_), threads_}, list);
    for (std::size_t i = passed_slots_; i < slots_.size(); ++i) {
        if (!is_result(i)) continue;
        primitives.copy(std::array{ListPrimitives::Copy{bundle->memory, arrays[i].memory}},
                        {.rows = arrays[i].rows, .from_row = (i - passed_slots_) * stride});
    }
}

}  // namespace hemera::gpu
