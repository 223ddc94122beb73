#include "process/syntax.hpp"

#include <algorithm>
#include <cctype>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_length = 2000;
constexpr std::size_t max_required = 8;
constexpr int max_nesting = 16;

/// Names, and the operators > / $ $$ | = <= ==, which need no spaces around them.
std::vector<std::string_view> tokens_of(std::string_view text) {
    std::vector<std::string_view> tokens;
    for (std::string_view word : split(text)) {
        while (!word.empty()) {
            std::size_t length = std::min(word.find_first_of(">/$|=<"), word.size());
            if (length == 0) length = word.starts_with("$$") || (word.size() > 1 && word[1] == '=') ? 2 : 1;
            tokens.push_back(word.substr(0, length));
            word.remove_prefix(length);
        }
    }
    return tokens;
}

void refuse_unsupported(std::string_view text) {
    const std::map<char, std::string_view> features{{'[', "loop corrections ('[...]') are not supported"},
                                                    {'{', "polarisations ('{...}') are not supported yet"},
                                                    {'^', "squared orders ('^2') are not supported yet"},
                                                    {'@', "process numbers ('@N') are not supported yet"}};
    for (const auto& [sign, message] : features) {
        if (text.find(sign) != std::string_view::npos) throw InputError("{}. Remove that part.", message);
    }
}

void merge(ParticleSet& into, const ParticleSet& more) {
    into.insert(into.end(), more.begin(), more.end());
    std::ranges::sort(into);
    into.erase(std::unique(into.begin(), into.end()), into.end());
}

/// One production or decay: no commas and no parentheses.
class StepParser {
  public:
    StepParser(std::string_view text, const Model& model, const ParticleNames& names)
        : model_(model), names_(names), tokens_(tokens_of(text)) {
        step_.text = trimmed(text);
    }

    ProcessSyntax parse() && {
        refuse_unsupported(step_.text);
        for (; at_ < tokens_.size(); ++at_) read_token();
        if (sections_.size() < 2 || sections_.size() > 3 || std::ranges::any_of(sections_, &Section::empty)) {
            throw InputError(
                "expected 'incoming > outgoing' or 'incoming > intermediate > outgoing', as in 'p p > t t~'.");
        }
        step_.incoming = sections_.front();
        step_.outgoing = sections_.back();
        if (sections_.size() == 3) step_.rules.required = sections_[1];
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
    using Section = std::vector<ParticleSet>;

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
        if (peek(1) == "=" || peek(1) == "<=") {
            read_order(token, peek(2));
            at_ += 2;
        } else if (peek(1) == "==" || peek(1) == ">=" || peek(1) == "<" || order_above) {
            throw InputError("'{}' on a coupling order is not supported yet. Give an upper limit with '='.", peek(1));
        } else if (token == "$") {
            throw InputError("a single '$' is not supported yet. '$$' removes the s-channel diagrams altogether.");
        } else if (token == "/" || token == "$$") {
            excluded_ = token == "/" ? &step_.rules.forbidden : &step_.rules.forbidden_in_s_channel;
            if (!names_.contains(peek(1)) && peek(1).empty()) throw InputError("name a particle after '{}'.", token);
        } else if (excluded_ != nullptr) {
            read_exclusion(token);
        } else if (token == ">") {
            sections_.emplace_back();
        } else if (token == "|" && !sections_.back().empty()) {
            merge(sections_.back().back(), names_[peek(1)]);
            ++at_;
        } else {
            read_particles(token);
        }
    }

    void read_exclusion(std::string_view name) {
        ParticleSet members = names_[name];
        merge(*excluded_, members);
        // An internal line has no direction, but an s-channel has.
        if (excluded_ != &step_.rules.forbidden) return;
        for (int& pdg : members) pdg = model_.particle(pdg).anti;
        merge(*excluded_, members);
    }

    /// A name, or a count and a name as in "3j".
    void read_particles(std::string_view token) {
        const std::size_t digits = names_.contains(token) ? 0 : token.find_first_not_of("0123456789");
        const bool counted = digits != 0 && digits != std::string_view::npos;
        const int count = counted ? to_integer(token.substr(0, digits)).value_or(max_legs) : 1;
        if (count > static_cast<int>(max_particles_per_step)) refuse_size();
        sections_.back().insert(sections_.back().end(), count, names_[counted ? token.substr(digits) : token]);
    }

    void read_order(std::string_view name, std::string_view limit_text) {
        const int limit = to_integer(limit_text).value_or(-1);
        if (limit < 0) throw InputError("the order {} needs a whole number, as in 'QED=2'.", excerpt(name));
        std::vector<std::string> known = model_.orders();
        known.emplace_back("WEIGHTED");
        const auto found = std::ranges::find(known, lower_case(name), lower_case);
        if (found == known.end())
            throw InputError("unknown coupling order '{}'. {}", excerpt(name), suggestion(name, known));
        if (found + 1 == known.end()) {
            step_.rules.weighted_order = limit;
        } else if (!step_.rules.orders.emplace(found - known.begin(), limit).second) {
            throw InputError("the order {} is given twice. Keep one.", *found);
        }
    }

    const Model& model_;
    const ParticleNames& names_;
    std::vector<std::string_view> tokens_;
    std::size_t at_ = 0;
    std::vector<Section> sections_ = std::vector<Section>(1);
    ParticleSet* excluded_ = nullptr;
    ProcessSyntax step_;
};

/// chain := step {"," (step | "(" chain ")")}. Consumes what it reads from `rest`.
ProcessSyntax parse_chain(std::string_view& rest, const Model& model, const ParticleNames& names, int depth) {
    if (depth > max_nesting) throw InputError("decays may nest at most {} levels deep.", max_nesting);
    const auto accept = [&](char sign) {
        rest = trimmed(rest);
        if (!rest.starts_with(sign)) return false;
        rest.remove_prefix(1);
        return true;
    };
    const auto step = [&] {
        const std::string_view text = rest.substr(0, rest.find_first_of(",()"));
        rest.remove_prefix(text.size());
        return StepParser(text, model, names).parse();
    };
    ProcessSyntax process = step();
    while (accept(',')) {
        const bool nested = accept('(');
        process.decays.push_back(nested ? parse_chain(rest, model, names, depth + 1) : step());
        if (nested && !accept(')')) throw InputError("a '(' is not closed.");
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
    ProcessSyntax process = parse_chain(text, model, names, 0);
    if (!trimmed(text).empty()) throw InputError("cannot read '{}'. Check the commas and parentheses.", excerpt(text));
    return process;
}

}  // namespace hemera
