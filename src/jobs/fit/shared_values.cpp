#include "jobs/fit/shared_values.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include "jit/ir/derivative.hpp"
#include "jit/ir/layout.hpp"

namespace hemera {

namespace {

/// Runs a kernel for one point. Its columns are the inputs, and then the outputs.
Numbers run_once(const Program& program, const Numbers& inputs, std::size_t outputs) {
    thread_local Batch batch;
    batch.reshape(inputs.size() + outputs, 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) batch[Column(i)][0] = inputs[i];
    program.run(batch, {});
    Numbers results(outputs);
    for (std::size_t i = 0; i < outputs; ++i) results[i] = batch[Column(inputs.size() + i)][0];
    return results;
}

Reals read_columns(std::size_t first, std::size_t count) {
    return Layout(first).columns(Reals(count)).read();
}

void write_columns(std::size_t first, const Reals& values) {
    Layout(first).columns(values).write(values);
}

/// No shared value depends on the event or on a panel, so their columns are never loaded. They need only differ from
/// those of the kernel.
constexpr std::size_t first_unused_column = 1 << 30;

/// A kernel lists all columns that were read while it was traced. This leaves only those that its results need.
jit::Kernel with_needed_inputs(jit::Kernel kernel) {
    std::set<std::uint32_t> needed;
    kernel.for_each_call([&](std::uint32_t routine, const std::uint32_t* operands) {
        for (const jit::Node& node : kernel.routines[routine].nodes) {
            if (node.op == jit::Op::load) needed.insert(operands[node.a]);
        }
    });
    kernel.input_columns.assign(needed.begin(), needed.end());
    return kernel;
}

/// With narrower vectors, kernels go through a C compiler. That does not pay for a kernel that runs on single points.
Device& device_for_single_points(Device& host) {
    static const std::unique_ptr<Device> interpreter = make_interpreter_device();
    return host.vector_width() >= 4 ? host : *interpreter;
}

}  // namespace

Programs load_in_turn(const std::function<Programs()>& load) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    return load();
}

std::shared_ptr<const Program> load_in_turn(Device& device, jit::Kernel kernel) {
    return load_in_turn([&] { return Programs{device.load_one(std::move(kernel))}; })[0];
}

SharedValues::SharedValues(const FitCard& card, std::size_t event_columns, const Body& body, Device& host)
    : parameters_(card.parameters.size()),
      all_parameters_(parameters_ + card.derived.size()),
      event_columns_(event_columns) {
    std::vector<bool> needs_integral;
    jit::Kernel values_kernel = jit::trace([&] {
        const Reals values = trace_values(card, body);
        write_columns(parameters_ + integrals_.size(), values);
        const Reals integrals = read_columns(parameters_, integrals_.size());
        Reals free = integrals;
        for (std::size_t i = 0; i < parameters_; ++i) {
            if (!card.parameters[i].is_fixed) free.push_back(values[i]);
        }
        varies.clear();
        needs_integral.clear();
        for (const Real& value : values) {
            varies.push_back(jit::depends_on(value, free));
            needs_integral.push_back(!integrals.empty() && jit::depends_on(value, integrals));
        }
    });
    jit::Kernel chain_rule_kernel = jit::trace([&] {
        const Reals values = trace_values(card, body);
        const std::size_t inputs = parameters_ + integrals_.size();
        const Reals factors = read_columns(inputs, values.size());
        Real sum = 0;
        // A value that no event uses may be undefined, as one side of an if() may be.
        for (std::size_t k = 0; k < values.size(); ++k) {
            const Real term = varies[k] ? factors[k] * values[k] : 0;
            sum += select(equal(factors[k], 0), 0, term);
        }
        write_columns(inputs + values.size(), jit::gradient(sum, read_columns(0, inputs)));
    });
    values_program_ = load_in_turn(device_for_single_points(host), with_needed_inputs(std::move(values_kernel)));
    chain_rule_program_ =
        load_in_turn(device_for_single_points(host), with_needed_inputs(std::move(chain_rule_kernel)));
    for (Integral& integral : integrals_) compile(integral, needs_integral, host);
}

Reals SharedValues::trace_values(const FitCard& card, const Body& body) {
    const Reals of_event = read_columns(first_unused_column, 3 * event_columns_);
    const auto first_edge = of_event.begin() + static_cast<std::ptrdiff_t>(event_columns_);
    Scope finder{card.with_derived(read_columns(0, parameters_)), {of_event.begin(), first_edge}};
    Reals values = finder.parameters;
    std::map<Scope::Key, std::size_t> numbers_of_integrals;
    slots_.clear();
    integrals_.clear();
    finder.sharer = [&](Scope::Key key, const Scope::Compute& compute) {
        if (const auto known = slots_.find(key); known != slots_.end()) return values[known->second];
        const Real value = compute();
        if (value.is_constant() || jit::depends_on(value, of_event)) return value;
        slots_[key] = std::ranges::find(values, value.ref(), &Real::ref) - values.begin();
        if (slots_[key] == values.size()) values.push_back(value);
        return value;
    };
    finder.summer = [&](Scope::Key key, const PanelSum& sum) {
        if (!numbers_of_integrals.contains(key)) {
            Scope inner = finder;
            sum.term(inner, sum.bin_with({first_edge, of_event.end()}));
            numbers_of_integrals[key] = integrals_.size();
            integrals_.push_back({sum});
        }
        return Column(parameters_ + numbers_of_integrals[key]).read();
    };
    Scope outer = finder;
    result_slots.clear();
    for (const Real& result : body(outer)) {
        result_slots.push_back(values.size());
        values.push_back(result);
    }
    return values;
}

/// The kernel's columns are the edges of a panel, the term and its derivatives, and the shared values that it takes. A
/// first trace finds which those are.
void SharedValues::compile(Integral& integral, const std::vector<bool>& needs_integral, Device& host) const {
    integral.edges.resize(2 * integral.sum.region.size());
    for (const AxisBox& box : panels_of(integral.sum.region, integral.sum.panels)) {
        for (auto list = integral.edges.begin(); const Real& edge : edges_of(box)) list++->push_back(edge.constant());
    }
    const std::size_t edges = integral.edges.size();
    const auto term_with = [&](Reals shared) {
        Scope inner = scope(std::move(shared), Reals(event_columns_));
        return integral.sum.term(inner, integral.sum.bin_with(read_columns(0, edges)));
    };
    const auto trial = [&] { Column(0).write(term_with(read_columns(edges, varies.size()))); };
    const std::vector<std::uint32_t> loaded = with_needed_inputs(jit::trace(trial)).input_columns;
    for (const std::uint32_t column : loaded) {
        if (column < edges) continue;
        integral.slots.push_back(column - edges);
        integral.is_nested = integral.is_nested || needs_integral[column - edges];
    }
    integral.program = load_in_turn(host, jit::trace([&] {
                                        const Reals taken =
                                            read_columns(edges + 1 + integral.slots.size(), integral.slots.size());
                                        Reals shared(varies.size(), 1);
                                        for (std::size_t i = 0; i < taken.size(); ++i)
                                            shared[integral.slots[i]] = taken[i];
                                        const Real term = term_with(shared);
                                        Reals outputs = jit::gradient(term, taken);
                                        for (std::size_t i = 0; i < taken.size(); ++i)
                                            outputs[i] = varies[integral.slots[i]] ? outputs[i] : 0;
                                        outputs.insert(outputs.begin(), term);
                                        write_columns(edges, outputs);
                                    }));
}

Numbers SharedValues::compute(const Integral& integral, const Numbers& values) {
    constexpr std::size_t panels_at_once = 256;
    const std::size_t edges = integral.edges.size();
    Numbers sums(1 + integral.slots.size());
    thread_local Batch batch;
    for (std::size_t first = 0; first < integral.edges[0].size(); first += panels_at_once) {
        batch.reshape(edges + sums.size() + integral.slots.size(),
                      std::min(panels_at_once, integral.edges[0].size() - first));
        for (std::size_t i = 0; i < edges; ++i) std::copy_n(&integral.edges[i][first], batch.size(), batch[Column(i)]);
        for (std::size_t i = 0; i < integral.slots.size(); ++i)
            std::fill_n(batch[Column(edges + sums.size() + i)], batch.size(), values[integral.slots[i]]);
        integral.program->run(batch, {});
        for (std::size_t i = 0; i < sums.size(); ++i) {
            const double* const terms = batch[Column(edges + i)];
            sums[i] += std::accumulate(terms, terms + batch.size(), 0.0);
        }
    }
    return sums;
}

SharedValues::Point SharedValues::at(const Numbers& parameters) const {
    HEMERA_EXPECT(parameters.size() == parameters_);
    Point point{parameters};
    point.inputs.resize(parameters_ + integrals_.size(), 1);
    const auto update = [&] { point.values = run_once(*values_program_, point.inputs, varies.size()); };
    for (std::size_t i = 0; i < integrals_.size(); ++i) {
        if (i == 0 || integrals_[i].is_nested) update();
        const Numbers sums = compute(integrals_[i], point.values);
        point.inputs[parameters_ + i] = sums[0];
        point.slopes.emplace_back(sums.begin() + 1, sums.end());
    }
    update();
    return point;
}

Numbers SharedValues::gradient(const Point& point, Numbers factors) const {
    HEMERA_EXPECT(factors.size() == varies.size());
    const auto by_inputs = [&] {
        Numbers columns = point.inputs;
        columns.insert(columns.end(), factors.begin(), factors.end());
        return run_once(*chain_rule_program_, columns, point.inputs.size());
    };
    Numbers slopes = by_inputs();
    for (std::size_t i = integrals_.size(); i-- > 0;) {
        const double factor = slopes[parameters_ + i];
        for (std::size_t k = 0; k < integrals_[i].slots.size() && factor != 0; ++k)
            factors[integrals_[i].slots[k]] += factor * point.slopes[i][k];
        if (i == 0 || integrals_[i].is_nested) slopes = by_inputs();
    }
    slopes.resize(parameters_);
    return slopes;
}

Numbers SharedValues::gradient_of(const Point& point, std::size_t slot) const {
    Numbers unit(varies.size());
    unit[slot] = 1;
    return gradient(point, std::move(unit));
}

Scope SharedValues::scope(Reals shared, Reals event) const {
    Reals parameters(shared.begin(), shared.begin() + static_cast<std::ptrdiff_t>(all_parameters_));
    return {std::move(parameters), std::move(event),
            [this, values = std::make_shared<const Reals>(std::move(shared))](Scope::Key key,
                                                                              const Scope::Compute& compute) {
                const auto slot = slots_.find(key);
                return slot != slots_.end() ? (*values)[slot->second] : compute();
            }};
}

}  // namespace hemera
