#include "jobs/mem/branch_map.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr int max_numbered_objects = 64;

using Keys = std::vector<std::string>;

/// The fields that share one prefix, and the formulas that the card puts in their place.
class FieldGroup {
  public:
    FieldGroup(std::string prefix, const Entry* table, FieldChoice& fields)
        : prefix_(std::move(prefix)), table_(table), fields_(fields) {}

    bool is_in_card(const Keys& keys) const {
        return table_ != nullptr && std::ranges::any_of(keys, [&](auto& key) { return table_->find(key) != nullptr; });
    }
    bool has(const Keys& keys) const {
        return is_in_card(keys) || std::ranges::any_of(keys, [&](auto& key) { return usual_field(key).has_value(); });
    }

    /// Chooses between two sets of keys, such as Cartesian and polar ones. A set in the card wins over one that is only
    /// in the file, and the first set wins a tie.
    Keys either(const Keys& first, const Keys& second) const {
        return is_in_card(first) || (!is_in_card(second) && has(first)) ? first : second;
    }

    void add(const Keys& keys, Quantities& quantities) const {
        for (const std::string& key : keys) {
            if (is_in_card({key})) {
                quantities.emplace(key, Quantity(table_->find(key)->formula(), fields_));
                continue;
            }
            const std::string name = usual_field(key).value_or(fmt::format("{}_{}", prefix_, key));
            try {
                fields_.add(name);
            } catch (const InputError& error) {
                throw InputError("{} To read it from elsewhere, give `{}` under [branches.{}].", error.what(), key,
                                 prefix_);
            }
            quantities.emplace(key, Quantity({name, ""}, fields_));
        }
    }

  private:
    std::optional<std::string> usual_field(const std::string& key) const {
        static const std::multimap<std::string, std::string> other_spellings{
            {"mass", "m"},          {"energy", "e"},      {"charge", "q"},  {"tag", "btag"}, {"pt", "met"},
            {"score", "btagScore"}, {"flavour", "pdgId"}, {"pdg", "pdgId"}, {"pdg", "PID"}};
        Keys spellings{key};
        for (auto [entry, end] = other_spellings.equal_range(key); entry != end; ++entry)
            spellings.push_back(entry->second);
        for (const std::string& spelling : spellings) {
            for (const char separator : {'_', '.'}) {
                if (const auto found = find_field(fields_.table(), fmt::format("{}{}{}", prefix_, separator, spelling)))
                    return fields_.table().fields()[*found].name;
            }
        }
        return std::nullopt;
    }

    std::string prefix_;
    const Entry* table_;
    FieldChoice& fields_;
};

/// The lepton flavour that the name of a collection tells, as Electron, el and LHCO's muon do. It is 0 for other names.
int flavour_in_name(const std::string& name) {
    const std::string word = lower_case(name);
    if (word.find("electron") != std::string::npos || word == "el" || word == "ele" || word == "e")
        return electron_code;
    return word.find("muon") != std::string::npos || word == "mu" ? muon_code : 0;
}

}  // namespace

std::size_t FieldChoice::add(std::string_view name) {
    const std::size_t field = require_field(table_, name);
    if (std::ranges::count(chosen_, field) == 0) chosen_.push_back(field);
    return static_cast<std::size_t>(std::ranges::find(chosen_, field) - chosen_.begin());
}

Quantity::Quantity(const UserFormula& formula, FieldChoice& fields) : text_(formula.text) {
    const auto add = [&](const std::string& name) {
        const std::size_t slot = fields.add(name);
        inputs_.push_back({name, slot, fields.field(slot).is_list});
        return 1;
    };
    if (find_field(fields.table(), text_)) {
        add(text_);
        return;
    }
    const Real value = formula_.emplace(formula).allow_flags().number_or_condition([&](const jit::Formula& part) {
        if (part.kind == jit::Formula::Kind::name) return add(part.name);
        throw InputError("unknown function '{}'. {}", excerpt(part.name),
                         suggestion(part.name, jit::built_in_functions()));
    });
    constant_ = value.constant();
}

bool Quantity::is_list() const {
    return std::ranges::any_of(inputs_, &Input::is_list);
}

std::size_t Quantity::count(const TableEntry& entry) const {
    std::size_t most = 0;
    for (const Input& input : inputs_) {
        if (input.is_list == is_list()) most = std::max(most, entry.values[input.slot].size());
    }
    return most;
}

double Quantity::evaluate(const TableEntry& entry, std::size_t index, Infinity infinity) const {
    const auto is_usable = [&](double value) {
        return infinity == Infinity::allowed ? !std::isnan(value) : std::isfinite(value);
    };
    if (inputs_.empty()) return is_usable(constant_) ? constant_ : NAN;
    bool is_complete = true;
    const auto value_of = [&](const Input& input) {
        const std::vector<double>& values = entry.values[input.slot];
        const std::size_t place = input.is_list ? index : 0;
        is_complete = is_complete && place < values.size() && is_usable(values[place]);
        return is_complete ? values[place] : 1;
    };
    const auto vocabulary = [&](const jit::Formula& part) {
        return value_of(*std::ranges::find(inputs_, part.name, &Input::name));
    };
    const double value = formula_ ? formula_->number_or_condition(vocabulary).constant() : value_of(inputs_[0]);
    return is_complete && is_usable(value) ? value : NAN;
}

std::vector<Quantities> map_objects(const std::string& name, const Entry* table, const ObjectKind& kind,
                                    FieldChoice& fields, Reporter& reporter) {
    const Keys cartesian{"px", "py", "pz"};
    const Keys polar{"pt", "eta", "phi"};
    const auto exists = [&](const FieldGroup& group) { return group.has(cartesian) || group.has(polar); };
    Keys own;
    for (const FormulaScope::ObjectField& field : kind.scope->fields) own.push_back(field.name);
    Keys allowed{"px",     "py",     "pz",  "pt",    "eta",     "phi",    "mass",
                 "energy", "charge", "tag", "score", "flavour", "require"};
    allowed.insert(allowed.end(), own.begin(), own.end());
    if (table != nullptr) table->allow_only(allowed);
    const FieldGroup whole(name, table, fields);
    std::vector<FieldGroup> groups;
    for (int number = 0; number <= max_numbered_objects && !exists(whole); ++number) {
        if (const FieldGroup group(name + std::to_string(number), table, fields); exists(group))
            groups.push_back(group);
    }
    if (groups.empty()) groups.push_back(whole);

    // If one of the numbered objects has a field, all of them must have it.
    const auto any_has = [&](const char* key) {
        return std::ranges::any_of(groups, [&](const FieldGroup& group) { return group.has({key}); });
    };
    Keys others;
    if (any_has("mass") && (whole.is_in_card({"mass"}) || !whole.is_in_card({"energy"}))) others.emplace_back("mass");
    if (any_has("energy") && (whole.is_in_card({"energy"}) || !whole.is_in_card({"mass"})))
        others.emplace_back("energy");
    const bool is_massless = others.empty();
    if (any_has("charge")) others.emplace_back("charge");
    if (kind.tagger) others.emplace_back(kind.has_scores() ? "score" : "tag");
    if (kind.has_lepton_flavours && any_has("flavour")) others.emplace_back("flavour");
    others.insert(others.end(), own.begin(), own.end());
    if (whole.is_in_card({"require"})) others.emplace_back("require");
    std::vector<Quantities> mapped;
    for (const FieldGroup& group : groups) {
        group.add(group.either(cartesian, polar), mapped.emplace_back());
        group.add(others, mapped.back());
        if (kind.has_lepton_flavours && flavour_in_name(name) != 0)
            mapped.back().try_emplace("flavour", UserFormula{std::to_string(flavour_in_name(name)), ""}, fields);
    }
    if (is_massless)
        reporter.note(fmt::format("The file gives '{}' neither a mass nor an energy, so it is massless.", name));
    return mapped;
}

std::optional<Quantity> map_if_present(const std::string& name, const Entry* table, const std::string& key,
                                       FieldChoice& fields) {
    const FieldGroup group(name, table, fields);
    if (!group.has({key})) return std::nullopt;
    Quantities found;
    group.add({key}, found);
    return found.at(key);
}

Quantities map_met(const Entry* table, bool needs_covariance, FieldChoice& fields) {
    const Keys cartesian{"px", "py"};
    const Keys polar{"pt", "phi"};
    const Keys spread{"covxx", "covxy", "covyy"};
    if (table != nullptr) table->allow_only({"px", "py", "pt", "phi", "covxx", "covxy", "covyy"});
    const std::array prefixes{"met", "MissingET", "PFMET"};
    const auto* found = std::ranges::find_if(prefixes, [&](const char* prefix) {
        return FieldGroup(prefix, nullptr, fields).has({"px", "py", "pt", "phi"});
    });
    const FieldGroup group(found == prefixes.end() ? "met" : *found, table, fields);
    Quantities quantities;
    group.add(group.either(cartesian, polar), quantities);
    if (needs_covariance || group.is_in_card(spread)) group.add(spread, quantities);
    return quantities;
}

}  // namespace hemera
