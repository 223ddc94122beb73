// Records which model a user asks for, and finds and loads it.
#pragma once

#include <filesystem>
#include <optional>

#include "physics/model/definition.hpp"
#include "physics/model/param_card.hpp"

namespace hemera {

/// A model's name, with the restriction, the additions and the parameter values that the user asks for.
struct ModelChoice {
    /// The value of a parameter. It is `number` if `word` is empty, and otherwise a word like "auto" or "scan:[1, 2]".
    struct Value {
        double number;
        /// Error messages name this place, where the value was given.
        std::string place{};
        std::string word{};

        static Value of_text(std::string_view text, std::string place);
        bool is_auto() const;
        bool is_scan() const;
    };

    /// Selects a built-in model or a UFO folder. As in MadGraph, the name may end in "-RESTRICTION". The folder is
    /// sought relative to `base`, and then along HEMERA_MODEL_PATH and PYTHONPATH.
    void choose(const std::string& given, const std::filesystem::path& base);
    /// Selects a restriction that stays when another model is chosen, unlike one at the end of a model's name.
    void restrict_to(std::string given) {
        restriction = std::move(given);
        is_restricted_by_name = false;
    }
    /// Adds the new parameters, particles and vertices of a UFO folder to the model, like MadGraph's `add model`.
    void add(const std::string& given, const std::filesystem::path& base);
    /// Sets a parameter by its name, or by block and code as in "mass 6". A later value replaces an earlier one.
    void set(const std::string& parameter, Value value) { parameters.emplace_back(parameter, std::move(value)); }

    bool is_built_in() const { return !name.starts_with('/'); }
    /// Loads the model with its restriction and additions. The parameter card and `parameters` are not applied.
    ModelDefinition definition() const;

    /// The name is "sm", "sm-full", "heft" or the absolute path of a UFO folder.
    std::string name = "sm";
    std::optional<std::string> restriction{};
    std::vector<std::string> additions{};
    std::optional<ParamCard> param_card{};
    std::vector<std::pair<std::string, Value>> parameters{};
    /// Whether the restriction came from the end of the model's name.
    bool is_restricted_by_name = false;
    /// A resonance whose width is less than this fraction of its mass is widened to it, and keeps its area.
    double small_width_treatment = 0;
    bool complex_mass_scheme = false;
};

}  // namespace hemera
