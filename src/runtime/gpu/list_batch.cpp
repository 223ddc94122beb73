#include "runtime/gpu/list_batch.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/gpu/wrong_result.hpp"

namespace hemera::gpu {

ListBatch::ListBatch(GpuDevice& device, Sweeps sweeps, Stream& stream, std::shared_ptr<const StreamProgress> progress)
    : device_(device),
      sweeps_(std::move(sweeps)),
      primitives_(device.list_primitives(), list_primitive_threads(device.properties()),
                  {stream, device.device_memory_, std::move(progress)}),
      sizes_(sweeps_),
      arrays_(plan().list_of.size()) {}

void ListBatch::enqueue() {
    staged_.clear();
    try {
        outcome_ = follow_plan();
    } catch (const OutOfMemory&) {
        shortage_ = std::current_exception();
        outcome_ = Outcome::out_of_memory;
    }
    if (outcome_ == Outcome::open) return;
    arrays_.clear();
    for (Buffer* buffer : {&zero_, &answer_, &outcomes_, &places_}) buffer->reset();
}

ListBatch::Outcome ListBatch::follow_plan() {
    LaunchClock clock(sweeps_[0], [&] { primitives_.stream().wait(); });
    if (!zero_) {
        // Inputs that leave the first step no room need not be copied.
        if (!plan().steps.empty() && is_beyond_limit(plan().steps[0])) return Outcome::beyond_limit;
        begin();
        clock.end(&LaunchTimes::copies);
    }
    for (; step_ < plan().steps.size(); ++step_) {
        const lists::Step& step = plan().steps[step_];
        if (!has_answer_ && ask(step)) {
            primitives_.stream().download(pinned_answer_->memory.host, answer_->memory, sizeof(KeySurvey));
            has_answer_ = true;
            clock.end_program(step_);
            return Outcome::open;
        }
        if (is_beyond_limit(step)) return Outcome::beyond_limit;
        run_step(step);
        clock.end_program(step_);
    }
    for (const lists::Exchange& output : plan().outputs) {
        download(output.part);
        for (const lists::ArrayId array : output.arrays) download(array);
    }
    clock.end(&LaunchTimes::copies);
    return Outcome::complete;
}

void ListBatch::begin() {
    zero_ = primitives_.take(1);
    primitives_.fill({zero_->memory, 1}, 0, 0);
    answer_ = primitives_.take(sizeof(KeySurvey) / sizeof(double));
    primitives_.fill({answer_->memory, sizeof(KeySurvey) / sizeof(double)}, 0, 0);
    pinned_answer_ = device_.pinned_memory_.take(sizeof(KeySurvey));
    for (std::size_t input = 0; input < plan().inputs.size(); ++input) upload(input);
}

/// Returns pinned memory that is kept until the current leg has finished.
double* ListBatch::stage(std::size_t rows) {
    return static_cast<double*>(staged_.emplace_back(device_.pinned_memory_.take(rows * sizeof(double)))->memory.host);
}

void ListBatch::allocate(lists::ArrayId array, std::size_t rows) {
    values_ += rows;
    peak_values_ = std::max(peak_values_, values_);
    arrays_[array] = primitives_.take(rows);
}

void ListBatch::upload(std::size_t input) {
    const lists::Exchange& exchange = plan().inputs[input];
    const std::size_t rows = sizes_[exchange.list];
    allocate(exchange.part, rows);
    for (const lists::ArrayId array : exchange.arrays) allocate(array, rows);
    if (rows == 0) return;
    for (std::size_t k = 0; k < exchange.arrays.size(); ++k) {
        double* const values = stage(rows);
        for (double* next = values; const Sweep* sweep : sweeps_)
            next = std::ranges::copy(sweep->inputs[input][k], next).out;
        primitives_.stream().upload(memory_of(exchange.arrays[k]), values, rows * sizeof(double));
    }
    double* const ends = stage(sweeps_.size());
    for (std::size_t part = 0, end = 0; part < sweeps_.size(); ++part)
        ends[part] = static_cast<double>(end += sweeps_[part]->inputs[input][0].size());
    const Buffer device_ends = primitives_.take(sweeps_.size());
    primitives_.stream().upload(device_ends->memory, ends, sweeps_.size() * sizeof(double));
    primitives_.number_parts({device_ends->memory, sweeps_.size()}, (*this)[exchange.part]);
}

void ListBatch::download(lists::ArrayId array) {
    double* const values = stage(sizes_[array]);
    downloaded_.push_back(values);
    if (sizes_[array] > 0) primitives_.stream().download(values, memory_of(array), sizes_[array] * sizeof(double));
}

bool ListBatch::ask(const lists::Step& step) {
    if (const auto* sort = std::get_if<lists::Sort>(&step.work); sort != nullptr && sizes_[sort->keys] > 1) {
        primitives_.survey((*this)[sort->keys], answer_->memory);
        return true;
    }
    if (const auto* choose = std::get_if<lists::Choose>(&step.work); choose != nullptr && sizes_[choose->list] > 0) {
        count_rows(*choose);
        return true;
    }
    if (const auto* expand = std::get_if<lists::Expand>(&step.work); expand != nullptr && sizes_[expand->list] > 0) {
        count_pairs(*expand, sizes_.room_for(step));
        return true;
    }
    return false;
}

void ListBatch::count_rows(const lists::Choose& choose) {
    const std::size_t rows = sizes_[choose.list];
    outcomes_ = primitives_.take(rows);
    places_ = primitives_.take(rows);
    ListOperands operands = operands_of(choose.test, rows);
    operands.columns.emplace_back(DeviceArray{outcomes_->memory, rows});
    launch(choose.test, operands);
    primitives_.prefix_sum({outcomes_->memory, rows}, places_->memory, answer_->memory);
}

void ListBatch::count_pairs(const lists::Expand& expand, std::size_t room) {
    const std::size_t rows = sizes_[expand.list];
    outcomes_ = primitives_.take(rows);
    places_ = primitives_.take(rows);
    // The answer serves as the kernel's tally until the prefix sum replaces it.
    primitives_.stream().clear_first_word(answer_->memory);
    test_pairs(expand, room, /*is_listing=*/false);
    primitives_.prefix_sum({places_->memory, rows}, places_->memory, answer_->memory);
}

std::size_t ListBatch::rows_of(const lists::Step& step) const {
    if (const std::optional<std::size_t> rows = sizes_.rows_of(step)) return *rows;
    const double count = has_answer_ ? *static_cast<const double*>(pinned_answer_->memory.host) : 0;
    if (!(count >= 0 && count < 0x1p63) || count != std::floor(count))
        throw WrongResult("it miscounts the rows of a list");
    return static_cast<std::size_t>(count);
}

void ListBatch::run_step(const lists::Step& step) {
    const std::size_t rows = rows_of(step);
    for (const lists::ArrayId array : step.made) allocate(array, rows);
    sizes_.record(step, rows);
    if (rows > 0) std::visit([&](const auto& work) { run(work); }, step.work);
    for (const lists::ArrayId array : step.released) {
        values_ -= sizes_[array];
        arrays_[array].reset();
    }
    outcomes_.reset();
    places_.reset();
    has_answer_ = false;
}

ListOperands ListBatch::operands_of(const lists::KernelCall& call, std::size_t rows) const {
    ListOperands operands{.rows = rows, .zero = zero_->memory};
    for (const lists::ListId list : call.sizes) operands.arguments.push_back(static_cast<double>(sizes_[list]));
    for (const std::optional<lists::ArrayId>& array : call.tables)
        operands.tables.push_back(array ? std::optional((*this)[*array]) : std::nullopt);
    for (const lists::ArrayId array : call.loaded) operands.columns.emplace_back((*this)[array]);
    return operands;
}

void ListBatch::launch(const lists::KernelCall& call, const ListOperands& operands) const {
    static_cast<const ListProgram&>(recipe().programs[call.kernel]->on(device_)).launch(primitives_, operands);
}

void ListBatch::test_pairs(const lists::Expand& expand, std::size_t room, bool is_listing) const {
    ListOperands operands = operands_of(expand.test, sizes_[expand.list]);
    operands.of_pairs = {memory_of(expand.first),
                         memory_of(expand.end),
                         places_->memory,
                         outcomes_->memory,
                         answer_->memory,
                         room,
                         std::size_t{is_listing},
                         is_listing ? memory_of(expand.source) : zero_->memory,
                         is_listing ? memory_of(expand.partner) : zero_->memory};
    launch(expand.test, operands);
}

void ListBatch::run(const lists::Map& map) const {
    ListOperands operands = operands_of(map.call, sizes_[map.list]);
    for (const std::optional<lists::ArrayId>& array : map.results)
        operands.columns.push_back(array ? std::optional((*this)[*array]) : std::nullopt);
    launch(map.call, operands);
}

void ListBatch::run(const lists::Choose& choose) const {
    primitives_.list_flagged({outcomes_->memory, sizes_[choose.list]}, places_->memory, memory_of(choose.source));
}

void ListBatch::run(const lists::Expand& expand) const {
    test_pairs(expand, 0, /*is_listing=*/true);
}

void ListBatch::run(const lists::Sort& sort) const {
    const auto* const survey = static_cast<const KeySurvey*>(pinned_answer_->memory.host);
    primitives_.sort((*this)[sort.keys], has_answer_ ? survey->bits_to_sort() : 0, memory_of(sort.source),
                     memory_of(sort.sorted_keys));
}

void ListBatch::run(const lists::Search& search) const {
    primitives_.search((*this)[search.keys], (*this)[search.queries], memory_of(search.found));
}

void ListBatch::run(const lists::PrefixSum& sum) const {
    primitives_.prefix_sum((*this)[sum.values], memory_of(sum.sums), answer_->memory);
}

void ListBatch::run(const lists::Components& components) const {
    std::vector<Memory> neighbours;
    neighbours.reserve(components.neighbours.size());
    for (const lists::ArrayId array : components.neighbours) neighbours.push_back(memory_of(array));
    primitives_.components(neighbours, (*this)[components.labels]);
}

void ListBatch::run(const lists::Reduce& reduce) const {
    std::vector<ListPrimitives::Term> terms;
    terms.reserve(reduce.terms.size());
    for (const lists::Reduce::Term& term : reduce.terms)
        terms.push_back({term.operation, memory_of(term.values), memory_of(term.result)});
    primitives_.reduce((*this)[reduce.groups], reduce.is_ordered, sizes_[reduce.terms[0].result], terms);
}

void ListBatch::run(const lists::Join& join) const {
    for (std::size_t i = 0, start = 0; i < join.lists.size(); start += sizes_[join.lists[i++]]) {
        std::vector<ListPrimitives::Copy> arrays;
        arrays.reserve(join.joined.size());
        for (std::size_t k = 0; k < join.joined.size(); ++k)
            arrays.push_back({memory_of(join.pieces[i][k]), memory_of(join.joined[k])});
        primitives_.copy(arrays, {.rows = sizes_[join.lists[i]], .to_row = start});
    }
}

void ListBatch::deliver() const {
    if (outcome_ == Outcome::out_of_memory) std::rethrow_exception(shortage_);
    if (outcome_ == Outcome::beyond_limit) {
        for (Sweep* sweep : sweeps_) sweep->refused_step = step_;
        return;
    }
    LaunchClock clock(sweeps_[0]);
    for (const double* const* next = downloaded_.data(); const lists::Exchange& output : plan().outputs) {
        const std::span<const double> parts(*next++, sizes_[output.list]);
        if (!std::ranges::is_sorted(parts)) throw WrongResult("it mixes up the rows of several sweeps");
        add_output(sweeps_, parts, {next, output.arrays.size()});
        next += output.arrays.size();
    }
    clock.end(&LaunchTimes::copies);
}

}  // namespace hemera::gpu
