// Each struct is taken apart by a structured binding, so that a new member fails to compile here until it is stored.
#include "physics/setup/stored_steps.hpp"

#include <bit>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "core/support/stored_work.hpp"
#include "jit/ir/kernel_bytes.hpp"

namespace hemera {

namespace {

/// Walks through subprocesses, and either writes each member or reads it.
class SubprocessArchive {
  public:
    SubprocessArchive() = default;
    explicit SubprocessArchive(std::string_view bytes) : is_reading_(true), unread_(bytes) {}

    template <class... Values>
    void operator()(Values&... values) {
        (visit(values), ...);
    }
    Bytes written() && { return std::move(written_); }

  private:
    template <StoredVerbatim Value>
    void visit(Value& value) {
        is_reading_ ? get(unread_, value) : put(written_, value);
    }
    template <class Value>
    void visit(std::vector<Value>& values) {
        std::size_t size = values.size();
        visit(size);
        values.resize(size);
        for (Value& value : values) visit(value);
    }
    template <class Value>
    void visit(std::optional<Value>& value) {
        std::pair stored(value.has_value(), value.value_or(Value()));
        visit(stored);
        if (stored.first) value = stored.second;
    }
    template <class First, class Second>
    void visit(std::pair<First, Second>& pair) {
        (*this)(pair.first, pair.second);
    }
    template <class Key, class Value>
    void visit(std::map<Key, Value>& map) {
        std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
        visit(entries);
        map = {entries.begin(), entries.end()};
    }
    void visit(Polarisation& polarisation) {
        auto bits = std::bit_cast<std::uint8_t>(polarisation);
        visit(bits);
        polarisation = std::bit_cast<Polarisation>(bits);
    }
    void visit(OrderCondition& condition) {
        auto& [order, is_squared, relation, value] = condition;
        (*this)(order, is_squared, relation, value);
    }
    /// Rules are stored where they first appear, and afterwards by their number.
    void visit(std::shared_ptr<const DiagramRules>& shared) {
        auto number = static_cast<std::size_t>(std::ranges::find(rules_, shared) - rules_.begin());
        visit(number);
        if (number == rules_.size()) {
            DiagramRules rules = shared ? *shared : DiagramRules();
            auto& [orders, conditions, has_written_order, weighted_order, required, forbidden, in_s_channel, on_shell] =
                rules;
            (*this)(orders, conditions, has_written_order, weighted_order, required, forbidden, in_s_channel, on_shell);
            rules_.push_back(shared ? shared : std::make_shared<const DiagramRules>(std::move(rules)));
        }
        shared = rules_[number];
    }
    void visit(Branch& branch) {
        auto& [pdg, products, rules, polarisation] = branch;
        (*this)(pdg, products, rules, polarisation);
    }
    void visit(Subprocess& subprocess) {
        auto& [incoming, outgoing, rules, mirrored, process, number, polarisations] = subprocess;
        (*this)(incoming, outgoing, rules, mirrored, process, number, polarisations[0], polarisations[1]);
    }

    bool is_reading_ = false;
    std::string_view unread_;
    Bytes written_;
    std::vector<std::shared_ptr<const DiagramRules>> rules_{nullptr};
};

template <class Value>
Value recall_archived(const Card& card, const std::string& step, const std::function<Value()>& make) {
    if (!card.stored_work) return make();
    SubprocessArchive reader(card.stored_work->recall(step, [&] {
        Value made = make();
        SubprocessArchive writer;
        writer(made);
        return std::move(writer).written();
    }));
    Value value;
    reader(value);
    return value;
}

}  // namespace

std::vector<Subprocess> recall_subprocesses(const Card& card, const std::string& step,
                                            const std::function<std::vector<Subprocess>()>& make) {
    return recall_archived(card, step, make);
}

std::vector<AmplitudeClass> recall_classes(const Card& card, const std::string& step,
                                           const std::function<std::vector<AmplitudeClass>()>& make) {
    return recall_archived(card, step, make);
}

MatrixElement::Kernels recall_kernels(const Card& card, const std::string& step,
                                      const std::function<MatrixElement::Kernels()>& make) {
    if (!card.stored_work) return make();
    // Many kernels differ only in their parameters. The rest of each is stored once, under its hash.
    using NameAndParameters = std::pair<std::string, std::vector<double>>;
    StoredWork& work = *card.stored_work;
    const Bytes& stored = work.recall(step, [&] {
        auto [kernels, columns, operations] = make();
        std::vector<NameAndParameters> each;
        for (jit::Kernel& kernel : kernels) {
            std::vector<double> parameters = std::exchange(kernel.parameters, {});
            Bytes code = jit::kernel_bytes(kernel);
            each.emplace_back(fmt::format("code {} {}", code.size(), std::hash<Bytes>()(code)), std::move(parameters));
            work.recall(each.back().first, [&] { return std::move(code); });
        }
        return pack(each, columns, operations);
    });
    auto [each, columns, operations] =
        unpack<std::tuple<std::vector<NameAndParameters>, std::size_t, std::size_t>>(stored);
    MatrixElement::Kernels recalled{{}, columns, operations};
    for (auto& [name, parameters] : each)
        recalled.kernels.emplace_back(jit::kernel_from(work.recall(name, {}))).parameters = std::move(parameters);
    return recalled;
}

}  // namespace hemera
