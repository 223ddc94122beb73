#include "jit/ir/flat_subroutine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "jit/ir/lowering.hpp"
#include "jit/ir/recording.hpp"

namespace hemera::jit {

namespace {

/// A call's inputs as its routine sees them. Each input becomes a leaf, which is a constant or a node that reads one of
/// the operands. Calls with the same `pattern` of leaves can share a routine.
struct Binding {
    std::vector<Node> leaves;
    std::vector<Recording::Operand> operands;
    std::string pattern;

    /// Replaces the binding of an earlier call, and reuses its memory.
    void assign(const Graph& main, const Reals& inputs) {
        using Key = std::array<std::uint32_t, 3>;
        leaves.resize(inputs.size());
        pattern.resize(inputs.size() * sizeof(Key));
        operands.clear();
        slices_.clear();
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const Real& value = inputs[i];
            const Node leaf = value.is_constant()
                                  ? Node::constant(Type::real, std::bit_cast<std::uint64_t>(value.constant() + 0.0))
                                  : bind(main, value.ref());
            leaves[i] = leaf;
            const Key key{static_cast<std::uint32_t>(leaf.op) * 2 + leaf.c, leaf.a, leaf.b};
            std::memcpy(&pattern[i * sizeof key], key.data(), sizeof key);
        }
    }

  private:
    /// Returns the leaf that reads a value of the main graph. The leaf's field c holds the value's sign.
    Node bind(const Graph& main, Ref ref) {
        const Node& node = main[ref];
        const auto next = static_cast<std::uint32_t>(operands.size());
        if (node.op == Op::cell) {
            const auto known = std::find_if(slices_.rbegin(), slices_.rend(),
                                            [&](const auto& entry) { return entry.first == node.a; });
            if (known != slices_.rend()) return {Op::cell, Type::real, known->second, node.b, sign_of(ref)};
            slices_.emplace_back(node.a, next);
        }
        if (node.op == Op::cell || node.op == Op::parameter || node.op == Op::load) {
            operands.push_back({node.a});
            return {node.op, Type::real, next, node.b, sign_of(ref)};
        }
        operands.push_back({static_cast<std::uint32_t>(index_of(ref)), true});
        return {Op::cell, Type::real, next, 0, sign_of(ref)};
    }

    /// Each pair is a slice that an earlier input lies in, and the operand that names it.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> slices_;
};

/// Sends new nodes to another graph for as long as it lives.
class GraphSwitch {
  public:
    explicit GraphSwitch(Graph& graph) : recording_(Recording::current()), outer_(recording_.graph) {
        recording_.graph = &graph;
    }
    ~GraphSwitch() { recording_.graph = outer_; }
    GraphSwitch(const GraphSwitch&) = delete;
    GraphSwitch& operator=(const GraphSwitch&) = delete;

  private:
    Recording& recording_;
    Graph* outer_;
};

}  // namespace

bool FlatSubroutine::is_expanded(Mask guard) {
    const Recording& recording = Recording::current();
    return recording.graph != &recording.main || (recording.inline_calls && guard.is_constant());
}

FlatSubroutine::Call FlatSubroutine::call(FlatValue flat_inputs, Mask guard, const Body& body) {
    const bool is_guarded = !guard.is_constant();
    if (is_guarded) flat_inputs.add(guard);
    const Reals& inputs = flat_inputs.numbers;
    Recording& recording = Recording::current();
    // No call is recorded while a body is traced, so one binding serves all calls of a thread.
    thread_local Binding reused;
    Binding& binding = reused;
    binding.assign(recording.main, inputs);
    binding.pattern.push_back(is_guarded ? 'g' : 'p');
    binding.pattern.append(reinterpret_cast<const char*>(flat_inputs.lengths.data()),
                           flat_inputs.lengths.size() * sizeof(std::size_t));
    auto known = variants_.find(binding.pattern);
    if (known == variants_.end()) {
        const auto result_operand = static_cast<std::uint32_t>(binding.operands.size());
        Variant traced = trace_variant(inputs, binding.leaves, result_operand, is_guarded, body);
        traced.number = variants_.size();
        known = variants_.emplace(binding.pattern, std::move(traced)).first;
    }
    const Variant& variant = known->second;

    const auto first_cell = static_cast<std::uint32_t>(recording.main.nodes().size());
    if (variant.routine) {
        const auto slice = static_cast<std::uint32_t>(recording.calls.size());
        binding.operands.push_back({slice});
        recording.calls.push_back(
            {*variant.routine, first_cell, variant.cells, static_cast<std::uint32_t>(recording.operands.size())});
        for (const std::uint32_t source : variant.sources) recording.operands.push_back(binding.operands[source]);
        for (std::uint32_t cell = 0; cell < variant.cells; ++cell) {
            recording.main.append({Op::cell, Type::real, slice, cell});
        }
    }
    Reals results = variant.results;
    for (Real& result : results) {
        if (result.is_constant()) continue;
        const Ref ref = result.ref();
        const std::size_t index = index_of(ref);
        result = index < variant.cells ? Real::from_ref(ref_to(first_cell + index)) : inputs[index - variant.cells];
        if (sign_of(ref) != 0) result = -result;
    }
    return {std::move(results), variant.number};
}

FlatSubroutine::Variant FlatSubroutine::trace_variant(const Reals& inputs, const std::vector<Node>& leaves,
                                                      std::uint32_t result_operand, bool is_guarded, const Body& body) {
    Graph graph;
    const GraphSwitch inside(graph);
    Reals arguments = inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].is_constant()) continue;
        const Node& leaf = leaves[i];
        arguments[i] = Real::from_ref(graph.intern({leaf.op, Type::real, leaf.a, leaf.b}) ^ leaf.c);
    }
    if (is_guarded) {
        graph.append({Op::guard, Type::mask, (arguments.back() > 0).ref()});
        arguments.pop_back();
    }
    const std::size_t leaf_count = graph.nodes().size();

    Variant variant;
    variant.results = body(arguments);
    // Results that are equal up to sign share a cell, and inputs that pass through get none.
    std::vector<Ref> saved;
    const auto same_node = [](Ref a) { return [a](Ref b) { return index_of(a) == index_of(b); }; };
    for (const Real& result : variant.results) {
        if (result.is_constant() || index_of(result.ref()) < leaf_count) continue;
        if (std::ranges::any_of(saved, same_node(result.ref()))) continue;
        graph.append({Op::save, Type::real, result.ref(), result_operand, static_cast<std::uint32_t>(saved.size())});
        saved.push_back(result.ref());
    }
    variant.cells = static_cast<std::uint32_t>(saved.size());
    // Each result now becomes a signed index into the list of the cells and then the inputs.
    for (const Real& value : arguments) saved.push_back(value.is_constant() ? ~Ref{0} : value.ref());
    for (Real& result : variant.results) {
        if (result.is_constant()) continue;
        const auto place = std::ranges::find_if(saved, same_node(result.ref()));
        result =
            Real::from_ref(ref_to(static_cast<std::size_t>(place - saved.begin())) ^ sign_of(*place ^ result.ref()));
    }
    if (variant.cells > 0) {
        LoweredRoutine lowered = lower(graph.nodes());
        variant.routine = Recording::current().add_routine(std::move(lowered.routine));
        variant.sources = std::move(lowered.sources);
    }
    return variant;
}

}  // namespace hemera::jit
