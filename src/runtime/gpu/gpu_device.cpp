#include "runtime/gpu/gpu_device.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "core/support/interrupt.hpp"
#include "jit/printers/gpu_source.hpp"
#include "runtime/gpu/list_primitives_source.hpp"
#include "runtime/gpu/list_program.hpp"

namespace hemera::gpu {

namespace {

/// This many blocks keep a multiprocessor full. If there are more points, each block loops over them.
constexpr std::size_t blocks_per_multiprocessor = 64;
/// A block whose workspace lies in global memory needs its own share of that, so fewer are started.
constexpr std::size_t blocks_per_multiprocessor_in_global_memory = 2;
/// A batch of this size runs long enough for the cost of its launches not to matter.
constexpr std::size_t batch_bytes_that_hide_launches = std::size_t{1} << 29;
/// A batch takes at most this fraction of the memory, since each queue may hold a few batches and other ranks may use
/// the device too.
constexpr std::size_t batches_per_memory = 32;

}  // namespace

GpuProgram::GpuProgram(GpuDevice& device, const jit::Kernel& kernel, jit::BlockPlan plan,
                       std::shared_ptr<const Module> module)
    : device_(device),
      plan_(std::move(plan)),
      condition_(kernel.condition),
      output_columns_(kernel.output_columns),
      check_(device.options_.is_checked ? std::make_unique<KernelCheck>(kernel) : nullptr),
      module_(std::move(module)),
      schedule_(device.copy_to_device(std::as_bytes(std::span(plan_.schedule)))),
      parameters_(device.copy_to_device(std::as_bytes(std::span(kernel.parameters)))) {
    // Only the device needs the schedule, which can be large.
    plan_.schedule = std::vector<std::uint32_t>();
    for (const jit::Table& table : kernel.tables)
        tables_.push_back(table == jit::launch_table ? nullptr : device.copy_of(table));
}

std::size_t GpuProgram::blocks_for(std::size_t points) const {
    return std::min((points + plan_.shape.points - 1) / plan_.shape.points,
                    device_.compute_units() *
                        (plan_.is_shared ? blocks_per_multiprocessor : blocks_per_multiprocessor_in_global_memory));
}

std::size_t GpuProgram::global_workspace_bytes(std::size_t points) const {
    return plan_.is_shared ? 0 : blocks_for(points) * plan_.workspace_bytes();
}

void GpuProgram::launch(Stream& stream, const LaunchMemory& memory, std::span<const double> arguments,
                        LaunchSample* sample) const {
    HEMERA_EXPECT(arguments.size() <= jit::most_arguments);
    const DeviceColumns& columns = memory.columns;
    if (condition_) device_.primitives_.choose(stream, columns, condition_, memory.chosen);
    // The order of the arguments is given in jit/printers/gpu_source.hpp.
    std::vector<Argument> list{columns.memory,      columns.stride,          columns.points,
                               memory.chosen,       schedule_->memory,       plan_.steps,
                               parameters_->memory, memory.global_workspace, plan_.cells};
    for (std::size_t i = 0; i < jit::most_arguments; ++i) list.emplace_back(i < arguments.size() ? arguments[i] : 0);
    for (const auto& table : tables_) list.emplace_back(table ? (*table)->memory : memory.launch_table);
    const std::size_t shared_bytes = std::max(plan_.is_shared ? plan_.workspace_bytes() : 0, sizeof(double));
    const PointChoice choice{.chosen = memory.chosen, .takes_all = !condition_};
    if (sample != nullptr) sample->take(stream, device_.primitives_, columns, choice);
    stream.launch({*module_, 0, blocks_for(columns.points), plan_.threads(), shared_bytes}, list);
    if (sample != nullptr) sample->take(stream, device_.primitives_, columns, choice);
}

std::optional<LaunchSample> GpuProgram::sample_for(std::size_t columns,
                                                   const std::shared_ptr<const StreamProgress>& progress) const {
    const std::size_t points = check_ ? check_->points_wanted() : 0;
    if (points == 0) return std::nullopt;
    const std::size_t bytes = LaunchSample::bytes_of(points, columns);
    return LaunchSample(*check_, points, columns, device_.device_memory_.take(bytes, progress),
                        {device_.pinned_memory_.take(bytes), device_.pinned_memory_.take(bytes)});
}

void GpuProgram::compare(const Batch& batch, const double* after, std::span<const double> arguments) const {
    const std::size_t wanted = check_ ? check_->points_wanted() : 0;
    if (wanted == 0) return;
    // Points that do not meet the condition must be left alone, so some of those are compared too.
    std::array<std::vector<std::size_t>, 2> by_condition;
    for (std::size_t point = 0; point < batch.size(); ++point)
        by_condition[!condition_ || batch[*condition_][point] != 0 ? 0 : 1].push_back(point);
    for (const std::vector<std::size_t>& points : by_condition) {
        Batch inputs(batch.columns(), std::min(wanted, points.size()));
        Batch outputs = inputs;
        inputs.table = batch.table;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const std::size_t point = points[spread_place(i, inputs.size(), points.size())];
            for (std::size_t column = 0; column < batch.columns(); ++column) {
                inputs[Column(column)][i] = batch[Column(column)][point];
                outputs[Column(column)][i] = after[column * batch.stride() + point];
            }
        }
        check_->compare(inputs, outputs, arguments);
    }
}

void GpuProgram::run(Batch& batch, std::span<const double> arguments) const {
    if (batch.size() == 0) return;
    const std::span<double> values(batch.data(), batch.columns() * batch.stride());
    const Buffer staged = device_.pinned_memory_.take(values.size_bytes());
    const Buffer columns = device_.device_memory_.take(values.size_bytes());
    const Buffer chosen = device_.device_memory_.take((1 + batch.size()) * sizeof(std::uint32_t));
    const Buffer global_workspace = device_.device_memory_.take(global_workspace_bytes(batch.size()));
    const Buffer table = device_.copy_to_device(std::as_bytes(batch.table));
    const std::unique_ptr<Stream> stream = device_.driver_->make_stream();
    auto* const host = static_cast<double*>(staged->memory.host);
    std::ranges::copy(values, host);
    stream->upload(columns->memory, host, values.size_bytes());
    const LaunchMemory memory{.columns = {columns->memory, batch.stride(), batch.size()},
                              .chosen = chosen->memory,
                              .global_workspace = global_workspace->memory,
                              .launch_table = table->memory};
    launch(*stream, memory, arguments);
    stream->download(host, columns->memory, values.size_bytes());
    stream->wait();
    compare(batch, host, arguments);
    std::copy_n(host, values.size(), values.data());
}

GpuDevice::GpuDevice(std::unique_ptr<Driver> driver, const GpuOptions& options)
    : driver_(std::move(driver)),
      options_(options),
      device_memory_(*driver_, Place::device),
      pinned_memory_(*driver_, Place::pinned),
      copies_(driver_->make_stream()),
      primitives_(*driver_),
      batch_bytes_(most_batch_bytes()) {}

std::size_t GpuDevice::most_batch_bytes() const {
    return std::min(batch_bytes_that_hide_launches, properties().memory_bytes / batches_per_memory);
}

std::string GpuDevice::backend() const {
    return std::string(properties().dialect.name);
}

std::string GpuDevice::description() const {
    return fmt::format("{} ({})", backend(), properties().name);
}

Programs GpuDevice::load(std::vector<jit::Kernel> kernels) {
    std::vector<jit::Kernel> for_batches;
    std::vector<jit::Kernel> for_lists;
    std::vector<bool> is_for_batches;
    for (jit::Kernel& kernel : kernels) {
        is_for_batches.push_back(kernel.use == jit::KernelUse::batch);
        (is_for_batches.back() ? for_batches : for_lists).push_back(std::move(kernel));
    }
    const Programs batch_programs = load_for_batches(for_batches);
    const Programs list_programs = load_for_lists(for_lists);
    auto next_for_batches = batch_programs.begin();
    auto next_for_lists = list_programs.begin();
    Programs programs;
    for (const bool is_batch : is_for_batches) programs.push_back(is_batch ? *next_for_batches++ : *next_for_lists++);
    return programs;
}

Programs GpuDevice::load_for_batches(const std::vector<jit::Kernel>& kernels) {
    std::vector<jit::BlockPlan> plans(kernels.size());
    std::vector<std::string> sources(kernels.size());
    team.for_each(kernels.size(), [&](std::size_t i) {
        plans[i] = plan_blocks(kernels[i], properties().block_limits, options_.block_shape);
        sources[i] = gpu_source(properties().dialect, kernels[i], plans[i]);
    });
    // Kernels that differ only in their schedules or parameters have the same source, which is compiled once.
    std::map<std::string, std::vector<std::string>> names;
    for (const std::string& source : sources) names[source] = {"run"};
    compile(names, {.sizes_shared_memory = true});
    Programs programs;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
        programs.push_back(
            std::make_shared<GpuProgram>(*this, kernels[i], std::move(plans[i]), modules_.at(sources[i])));
    }
    return programs;
}

Programs GpuDevice::load_for_lists(const std::vector<jit::Kernel>& kernels) {
    const jit::ListSources sources = jit::list_sources(properties().dialect, kernels, list_limits(properties()));
    std::map<std::string, std::vector<std::string>> names;
    for (const jit::ListSources::File& file : sources.files) names[file.text] = file.names;
    compile(names, {.is_exact = true});
    if (!kernels.empty()) list_primitives();
    Programs programs;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
        const jit::ListSources::Place& place = sources.places[i];
        programs.push_back(std::make_shared<ListProgram>(*this, kernels[i], modules_.at(sources.files[place.file].text),
                                                         place.kernel));
    }
    return programs;
}

void GpuDevice::compile(const std::map<std::string, std::vector<std::string>>& sources, const CompileOptions& options) {
    std::map<std::string, std::shared_ptr<const Module>> added;
    for (const auto& [source, names] : sources) {
        if (!modules_.contains(source)) added[source];
    }
    team.for_each(added.size(), [&](std::size_t i) {
        auto& [source, module] = *std::next(added.begin(), static_cast<std::ptrdiff_t>(i));
        module = driver_->compile(source, sources.at(source), options);
    });
    modules_.merge(added);
}

const Module& GpuDevice::list_primitives() {
    const std::scoped_lock lock(compiling_list_primitives_);
    if (!list_primitives_) {
        const jit::ListSources::File file = list_primitives_source(properties());
        list_primitives_ = driver_->compile(file.text, file.names, {.is_exact = true});
    }
    return *list_primitives_;
}

void GpuDevice::copy(const Buffer& to, std::span<const std::byte> bytes) {
    if (bytes.empty()) return;
    const Buffer staged = pinned_memory_.take(bytes.size());
    std::ranges::copy(bytes, static_cast<std::byte*>(staged->memory.host));
    copies_->upload(to->memory, staged->memory.host, bytes.size());
    copies_->wait();
}

Buffer GpuDevice::copy_to_device(std::span<const std::byte> bytes) {
    Buffer buffer = device_memory_.take(bytes.size());
    copy(buffer, bytes);
    return buffer;
}

std::shared_ptr<Buffer> GpuDevice::copy_of(const jit::Table& table) {
    if (auto known = tables_[table.get()].lock()) return known;
    // The copy keeps its table alive, so that no other table gets the same address meanwhile.
    const auto both =
        std::make_shared<std::pair<Buffer, jit::Table>>(copy_to_device(std::as_bytes(std::span(*table))), table);
    const std::shared_ptr<Buffer> buffer(both, &both->first);
    tables_[table.get()] = buffer;
    return buffer;
}

void GpuDevice::update(const jit::Table& table) {
    if (const auto known = tables_[table.get()].lock()) copy(*known, std::as_bytes(std::span(*table)));
}

void GpuDevice::count_submission(int change) {
    const std::scoped_lock lock(counting_);
    if (submissions_in_flight_ > 0) busy_seconds_ += busy_since_.seconds();
    busy_since_ = {};
    submissions_in_flight_ += change;
}

double GpuDevice::busy_seconds() const {
    const std::scoped_lock lock(counting_);
    return busy_seconds_;
}

}  // namespace hemera::gpu
