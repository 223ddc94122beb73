#include "physics/process/syntax.hpp"

#include <algorithm>
#include <cctype>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_length = 2000;
constexpr std::size_t max_required = 8;
constexpr int max_nesting = 16;

/// Splits a step into names, with any polarisation in braces, and the operators > / $ $$ | = <= ==. An operator needs
/// no spaces around it.
std::vector<std::string_view> tokens_of(std::string_view text) {
    std::vector<std::string_view> tokens;
    while (!(text = trimmed(text)).empty()) {
        std::size_t length = std::min(text.find_first_of(">/$|=<{ \t\r\n"), text.size());
        if (text.substr(length).starts_with('{')) {
            length = text.find('}');
            if (length++ == std::string_view::npos) throw InputError("a '{{' is not closed.");
        }
        if (length == 0) length = text.starts_with("$$") || text.substr(1).starts_with('=') ? 2 : 1;
        tokens.push_back(text.substr(0, length));
        text.remove_prefix(length);
    }
    return tokens;
}

void merge(ParticleSet& into, const ParticleSet& more) {
    into.insert(into.end(), more.begin(), more.end());
    std::ranges::sort(into);
    into.erase(std::unique(into.begin(), into.end()), into.end());
}

/// Parses one production or decay, whose text has no commas or parentheses. The signs '>' divide it into sections.
class StepParser {
  public:
    StepParser(std::string_view text, const Model& model, const ParticleNames& names)
        : model_(model), names_(names), tokens_(tokens_of(text)) {
        step_.text = trimmed(text);
    }

    ProcessSyntax parse() && {
        if (step_.text.find('[') != std::string::npos)
            throw InputError("loop corrections ('[...]') are not supported. Remove that part.");
        for (; at_ < tokens_.size(); ++at_) read_token();
        if (sections_.size() < 2 || sections_.size() > 3 || std::ranges::any_of(sections_, &Section::empty)) {
            throw InputError(
                "expected 'incoming > outgoing' or 'incoming > intermediate > outgoing', as in 'p p > t t~'.");
        }
        step_.incoming = sections_.front();
        step_.outgoing = sections_.back();
        for (const Slot& slot : sections_.size() == 3 ? sections_[1] : Section()) {
            if (slot.polarisation.is_set())
                throw InputError("an intermediate particle has no polarisation. Write it as a decay.");
            step_.rules.required.push_back(slot.particles);
        }
        limit_orders();
        const std::size_t particles = step_.incoming.size() + step_.outgoing.size();
        if (step_.incoming.size() > 2) throw InputError("there are more than two incoming particles. Give one or two.");
        if (particles < 3) throw InputError("a decay needs at least two products.");
        if (particles > max_particles_per_step) refuse_size();
        if (step_.rules.required.size() > max_required) {
            throw InputError("at most {} intermediate particles may be required.", max_required);
        }
        return std::move(step_);
    }

  private:
    using Section = std::vector<Slot>;
    using Relation = OrderCondition::Relation;

    [[noreturn]] static void refuse_size() {
        throw InputError(
            "the process is too large: the limit is {} particles in one production or decay. "
            "Write resonances as a decay chain, as in 'p p > t t~, t > b w+'.",
            max_particles_per_step);
    }

    std::string_view peek(std::size_t ahead) const { return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : ""; }

    void read_token() {
        const std::string_view token = peek(0);
        const bool order_above =
            peek(1) == ">" && sections_.size() > 1 && !names_.contains(token) && to_integer(peek(2));
        if (order_above || std::ranges::count(std::array{"=", "<=", "==", ">=", "<"}, peek(1)) > 0) {
            read_order(token, peek(1), peek(2));
            at_ += 2;
        } else if (token == "/" || token == "$$" || token == "$") {
            DiagramRules& rules = step_.rules;
            excluded_ = token == "/" ? &rules.forbidden
                                     : (token == "$" ? &rules.forbidden_on_shell : &rules.forbidden_in_s_channel);
            if (peek(1).empty()) throw InputError("name a particle after '{}'.", token);
        } else if (excluded_ != nullptr) {
            read_exclusion(token);
        } else if (token == ">") {
            sections_.emplace_back();
        } else if (token == "|" && !sections_.back().empty()) {
            merge(sections_.back().back().particles, names_[peek(1)]);
            ++at_;
        } else {
            read_particles(token);
        }
    }

    void read_exclusion(std::string_view name) {
        ParticleSet members = names_[name];
        merge(*excluded_, members);
        // A '/' also forbids the antiparticle, since only an s-channel line has a direction.
        if (excluded_ != &step_.rules.forbidden) return;
        for (int& pdg : members) pdg = model_.particle(pdg).anti;
        merge(*excluded_, members);
    }

    /// Reads a name, which may have a count before it as in "3j", and a polarisation after it.
    void read_particles(std::string_view token) {
        const std::size_t brace = token.find('{');
        const Polarisation polarisation = brace == std::string_view::npos
                                              ? Polarisation()
                                              : Polarisation(token.substr(brace + 1, token.size() - brace - 2));
        token = token.substr(0, brace);
        const std::size_t digits = names_.contains(token) ? 0 : token.find_first_not_of("0123456789");
        const bool counted = digits != 0 && digits != std::string_view::npos;
        const int count = counted ? to_integer(token.substr(0, digits)).value_or(max_legs) : 1;
        if (count > static_cast<int>(max_particles_per_step)) refuse_size();
        const Slot slot{names_[counted ? token.substr(digits) : token], polarisation};
        for (const int pdg : polarisation.is_set() ? slot.particles : ParticleSet())
            polarisation.helicities(model_.particle(pdg));
        sections_.back().insert(sections_.back().end(), count, slot);
    }

    /// Finds a coupling order by name. Letter case only matters if two of the model's orders differ in nothing else.
    std::size_t order_named(std::string_view name) const {
        std::vector<std::string> known;
        std::ranges::transform(model_.orders(), std::back_inserter(known), &Model::Order::name);
        known.emplace_back("WEIGHTED");
        auto found = std::ranges::find(known, name);
        if (found == known.end() && std::ranges::count(known, lower_case(name), lower_case) == 1)
            found = std::ranges::find(known, lower_case(name), lower_case);
        if (found == known.end())
            throw InputError("unknown coupling order '{}'. {}", excerpt(name), suggestion(name, known));
        return found - known.begin();
    }

    void read_order(std::string_view name, std::string_view sign, std::string_view number) {
        const int value = to_integer(number).value_or(-1);
        if (value < 0 || value >= DiagramRules::no_limit)
            throw InputError("the order {} needs a whole number that is not negative, as in 'QED=2'.", excerpt(name));
        const bool is_squared = name.ends_with("^2");
        const OrderCondition condition{
            order_named(name.substr(0, name.size() - (is_squared ? 2 : 0))), is_squared,
            sign == "==" ? Relation::equal : (sign[0] == '>' ? Relation::above : Relation::at_most),
            value - (sign == ">=" || sign == "<" ? 1 : 0)};
        for (const OrderCondition& other : step_.rules.conditions) {
            if (other.order == condition.order && other.is_squared == is_squared &&
                other.relation == condition.relation)
                throw InputError("the order {} is given twice. Keep one.", excerpt(name));
        }
        step_.rules.conditions.push_back(condition);
        step_.rules.has_written_order = true;
    }

    /// Turns the conditions into upper limits on the amplitude's orders. A limit on a squared order is also one on the
    /// amplitude, unless some vertex has a negative power of that order. As in MadGraph, it applies even then if all
    /// conditions are on squares.
    void limit_orders() {
        DiagramRules& rules = step_.rules;
        const auto limit = [&](std::size_t order, int most) {
            int& known = rules.orders.try_emplace(order, most).first->second;
            known = std::min(known, most);
        };
        const bool are_all_squared = std::ranges::all_of(rules.conditions, &OrderCondition::is_squared);
        const std::size_t weighted = model_.orders().size();
        for (const auto& [order, is_squared, relation, value] : rules.conditions) {
            const bool only_rises = order == weighted || model_.orders()[order].least_per_leg == 0;
            const bool bounds = relation != Relation::above && (!is_squared || are_all_squared || only_rises);
            limit(order, bounds ? value : DiagramRules::no_limit);
        }
        for (std::size_t order = 0; order < weighted; ++order) {
            if (model_.orders()[order].limit) limit(order, *model_.orders()[order].limit);
        }
        if (rules.orders.contains(weighted)) rules.weighted_order = rules.orders[weighted];
    }

    const Model& model_;
    const ParticleNames& names_;
    std::vector<std::string_view> tokens_;
    std::size_t at_ = 0;
    std::vector<Section> sections_ = std::vector<Section>(1);
    /// After a '/', '$' or '$$', this is the set that further names are added to.
    ParticleSet* excluded_ = nullptr;
    ProcessSyntax step_;
};

/// Removes a number such as "@2" from the text, and returns it.
std::optional<int> take_process_number(std::string& text) {
    const std::size_t sign = text.find('@');
    if (sign == std::string::npos) return std::nullopt;
    const std::size_t end =
        std::min(text.find_first_not_of("0123456789", text.find_first_not_of(' ', sign + 1)), text.size());
    const std::optional<int> number = to_integer(trimmed(std::string_view(text).substr(sign + 1, end - sign - 1)));
    if (!number || text.find('@', end) != std::string::npos)
        throw InputError("a process has at most one number, as in '@2'.");
    text.replace(sign, end - sign, " ");
    return number;
}

/// Parses a decay chain, and removes it from `rest`. The grammar is chain := step {"," (step | "(" chain ")")}.
ProcessSyntax parse_chain(std::string_view& rest, const Model& model, const ParticleNames& names, int depth) {
    if (depth > max_nesting) throw InputError("decays may nest at most {} levels deep.", max_nesting);
    const auto accept = [&](char sign) {
        rest = trimmed(rest);
        if (!rest.starts_with(sign)) return false;
        rest.remove_prefix(1);
        return true;
    };
    const auto text_of_step = [&] {
        std::size_t end = rest.find_first_of(",(){");
        while (end != std::string_view::npos && rest[end] == '{') end = rest.find_first_of(",(){", rest.find('}', end));
        const std::string_view text = rest.substr(0, end);
        rest.remove_prefix(text.size());
        return std::string(text);
    };
    const auto step = [&](const std::string& text) { return StepParser(text, model, names).parse(); };
    // As in MadGraph, the parentheses around a single decay have no meaning, so its rules may follow them.
    const auto in_parentheses = [&] {
        const std::string_view start = rest;
        const std::string inside = text_of_step();
        if (accept(')')) return step(inside + " " + text_of_step());
        rest = start;
        ProcessSyntax chain = parse_chain(rest, model, names, depth + 1);
        if (!accept(')')) throw InputError("a '(' is not closed.");
        return chain;
    };
    ProcessSyntax process = step(text_of_step());
    while (accept(',')) {
        process.decays.push_back(accept('(') ? in_parentheses() : step(text_of_step()));
        if (std::ranges::any_of(process.decays.back().rules.conditions, &OrderCondition::is_squared))
            throw InputError("a squared order cannot stand in a decay after a comma. Give orders of its amplitude.");
        if (process.decays.back().incoming[0].polarisation.is_set())
            throw InputError("write a polarisation where the particle is produced, as in 'p p > z{{0}} h, z > e+ e-'.");
        if (process.decays.back().incoming.size() != 1) {
            throw InputError(
                "'{}' follows a comma but is no decay. Give it one incoming particle, or list it as a "
                "process of its own.",
                process.decays.back().text);
        }
    }
    return process;
}

}  // namespace

ProcessSyntax parse_process(std::string_view text, const Model& model, const ParticleNames& names) {
    if (text.size() > max_length) throw InputError("a process may have at most {} characters.", max_length);
    std::string without_number(text);
    const std::optional<int> number = take_process_number(without_number);
    text = without_number;
    ProcessSyntax process = parse_chain(text, model, names, 0);
    process.number = number;
    if (!trimmed(text).empty()) throw InputError("cannot read '{}'. Check the commas and parentheses.", excerpt(text));
    return process;
}

}  // namespace hemera
