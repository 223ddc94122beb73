#include "physics/model/model_choice.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/system.hpp"
#include "core/support/text.hpp"
#include "physics/model/complex_masses.hpp"
#include "physics/model/inputs.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_model_folder(const std::string& name, const fs::path& base) {
    const std::string listed = environment("HEMERA_MODEL_PATH") + ":" + environment("PYTHONPATH");
    std::vector<fs::path> places{base};
    for (const std::string_view folder : split(listed, ":")) places.emplace_back(folder);
    for (const fs::path& place : places) {
        std::error_code unknown;
        if (!name.empty() && fs::is_directory(place / name, unknown)) return fs::canonical(place / name);
    }
    return std::nullopt;
}

[[noreturn]] void refuse_model(const std::string& name) {
    throw InputError(
        "unknown model '{}'. Use 'sm', 'sm-full' or 'heft'; or give a UFO folder, by its path or through "
        "HEMERA_MODEL_PATH.",
        excerpt(name));
}

/// Gives the card of a name that joins several restrictions by '_'. It has each value in which one of them differs from
/// the restriction "default". `depth` counts the restrictions so far.
std::optional<ParamCard> combined_restriction(const fs::path& folder, const std::string& name, int depth = 1) {
    constexpr int most_parts = 8;
    const auto path_of = [&](const std::string& part) { return folder / ("restrict_" + part + ".dat"); };
    const auto exists = [&](const std::string& part) {
        std::error_code unknown;
        return fs::is_regular_file(path_of(part), unknown);
    };
    if (exists(name)) return ParamCard::read(path_of(name));
    if (!exists("default") || depth == most_parts) return std::nullopt;
    for (std::size_t end = name.find('_'); end != std::string::npos; end = name.find('_', end + 1)) {
        if (!exists(name.substr(0, end))) continue;
        std::optional<ParamCard> card = combined_restriction(folder, name.substr(end + 1), depth + 1);
        if (!card) continue;
        ParamCard usual = ParamCard::read(path_of("default"));
        for (const auto& [key, entry] : ParamCard::read(path_of(name.substr(0, end))).entries) {
            if (to_number(entry.value) != to_number(usual.entries[key].value)) card->entries[key].value = entry.value;
        }
        return card;
    }
    return std::nullopt;
}

/// Applies restrict_NAME.dat, and then any card of default values that goes with it. Without a name, the restriction
/// "default" applies if the model has it.
void restrict_ufo(ModelDefinition& model, const fs::path& folder, const std::optional<std::string>& name) {
    if (name == "full") return;
    const std::string ending = name.value_or("default") + ".dat";
    std::error_code unknown;
    if (const std::optional<ParamCard> card = combined_restriction(folder, name.value_or("default"))) {
        restrict_by(model, *card);
        for (const char* start : {"param_", "paramcard_"}) {
            const fs::path defaults = folder / (start + ending);
            if (fs::is_regular_file(defaults, unknown)) take_defaults(model, ParamCard::read(defaults));
        }
        return;
    }
    if (!name) return;
    std::set<std::string> known{"full"};
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
        const std::string stem = file.path().stem();
        if (stem.starts_with("restrict_") && file.path().extension() == ".dat")
            known.insert(stem.substr(stem.find('_') + 1));
    }
    throw InputError("the model '{}' has no restriction '{}'. Choose from: {}.", folder.string(), excerpt(*name),
                     fmt::join(known, ", "));
}

/// Adds to a model what it lacks of another. Two parameters are the same if they share the name, or the block and code.
/// Particles are matched by their PDG code, and vertices by their particles and coupling orders.
void add_model(ModelDefinition& model, ModelDefinition more) {
    if (!more.running.empty())
        throw InputError("'{}' has running couplings, so it cannot be added. Make it the main model.", more.name);
    const auto has_parameter = [&](const std::string& name) {
        const auto is_named = [&](const auto& parameter) { return parameter.name == name; };
        return std::ranges::any_of(model.inputs, is_named) || std::ranges::any_of(model.derived, is_named);
    };
    for (const ModelDefinition::Input& input : more.inputs) {
        if (has_parameter(input.name)) continue;
        const auto twin = std::ranges::find_if(
            model.inputs, [&](const auto& own) { return own.block == input.block && own.code == input.code; });
        if (twin == model.inputs.end()) {
            model.inputs.push_back(input);
        } else {
            model.derived.push_back({input.name, twin->name});
        }
    }
    std::erase_if(more.derived, [&](const auto& derived) { return has_parameter(derived.name); });
    std::erase_if(more.particles, [&](const auto& particle) {
        return std::ranges::any_of(model.particles,
                                   [&](const auto& own) { return std::abs(own.pdg) == std::abs(particle.pdg); });
    });
    const auto signature_of = [](const ModelDefinition::Vertex& vertex) {
        return std::pair(std::multiset(vertex.particles.begin(), vertex.particles.end()),
                         vertex.terms.empty() ? std::map<std::string, int>() : vertex.terms[0].orders);
    };
    std::set<decltype(signature_of({}))> known;
    std::ranges::transform(model.vertices, std::inserter(known, known.end()), signature_of);
    std::erase_if(more.vertices, [&](const auto& vertex) { return known.contains(signature_of(vertex)); });
    std::ranges::move(more.derived, std::back_inserter(model.derived));
    std::ranges::move(more.particles, std::back_inserter(model.particles));
    std::ranges::move(more.vertices, std::back_inserter(model.vertices));
    model.functions.insert(model.functions.begin(), more.functions.begin(), more.functions.end());
    model.form_factors.merge(more.form_factors);
    model.orders.merge(more.orders);
    model.digest = model.digest * 31 + more.digest;
}

}  // namespace

ModelChoice::Value ModelChoice::Value::of_text(std::string_view text, std::string place) {
    const std::optional<double> number = to_number(text);
    return {number.value_or(0), std::move(place), number ? "" : std::string(text.empty() ? " " : text)};
}

bool ModelChoice::Value::is_auto() const {
    return lower_case(word) == "auto";
}

bool ModelChoice::Value::is_scan() const {
    return lower_case(word).starts_with("scan");
}

void ModelChoice::choose(const std::string& given, const fs::path& base) {
    if (std::exchange(is_restricted_by_name, false)) restriction.reset();
    const std::size_t dash = given.rfind('-');
    const std::string stem = given.substr(0, dash);
    if (lower_case(given) == "sm" || lower_case(given) == "sm-full") {
        name = lower_case(given);
    } else if (const std::optional<fs::path> whole = find_model_folder(given, base)) {
        name = *whole;
    } else if (const std::optional<fs::path> folder = find_model_folder(stem, base);
               folder || lower_case(stem) == "sm") {
        name = lower_case(stem) == "sm" ? "sm" : folder->string();
        restriction = given.substr(dash + 1);
        is_restricted_by_name = true;
    } else if (lower_case(stem) == "heft") {
        // A folder of this name comes first, since MadGraph's own model is one.
        name = "heft";
        is_restricted_by_name = dash != std::string::npos;
        if (is_restricted_by_name) restriction = given.substr(dash + 1);
    } else {
        refuse_model(given);
    }
}

void ModelChoice::add(const std::string& given, const fs::path& base) {
    const std::optional<fs::path> folder = find_model_folder(given, base);
    if (!folder) refuse_model(given);
    additions.push_back(*folder);
}

ModelDefinition ModelChoice::definition() const {
    ModelDefinition model;
    if (is_built_in()) {
        const std::string chosen = restriction.value_or(name == "sm-full" ? "full" : "default");
        model = name == "heft" ? higgs_effective_model(chosen) : built_in_model(chosen);
    } else {
        model = read_ufo(name);
        restrict_ufo(model, name, restriction);
    }
    for (const std::string& folder : additions) add_model(model, read_ufo(folder));
    if (complex_mass_scheme) take_inputs_for_complex_masses(model);
    return model;
}

}  // namespace hemera
