#include "jobs/mem/followed_mass.hpp"

#include <algorithm>
#include <array>
#include <complex>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "jobs/mem/formula_names.hpp"
#include "physics/amplitude/traced_structure.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

/// The model is evaluated at these multiples of the card's mass, to find what depends on it and how.
constexpr std::array probed_multiples{0.83, 1.29, 3.1};

bool are_same_numbers(std::complex<double> a, std::complex<double> b) {
    return std::abs(a - b) <= 1e-10 * std::abs(a);
}

const ModelDefinition::Input& input_named(const Entry& key, const Model& model) {
    std::vector<std::string> masses;
    for (const ModelDefinition::Input& input : model.definition().inputs) {
        if (!input.is_free() || lower_case(input.block) != "mass" || input.value == 0) continue;
        if (lower_case(input.name) == lower_case(key.text())) return input;
        masses.push_back(input.name);
    }
    throw InputError("{}: '{}' is no mass that the model lets you set, or it is 0. {}", key.place(),
                     excerpt(key.text()), suggestion(key.text(), masses));
}

Complex coupling_at(const Expression& coupling, const Model& model, Real mass) {
    return trace_structure(coupling, model, {{.momentum = {}, .mass = mass, .width = 0}}).values.at(0);
}

/// How a product of couplings depends on the mass.
struct CouplingScaling {
    /// The product at each of the `probed_multiples`, over that at the card's mass.
    std::array<std::complex<double>, probed_multiples.size()> ratios{1, 1, 1};
    /// The formulas of the factors that are not constant.
    std::vector<std::string> formulas{};

    CouplingScaling& operator*=(const CouplingScaling& other) {
        std::ranges::transform(ratios, other.ratios, ratios.begin(), std::multiplies());
        formulas.insert(formulas.end(), other.formulas.begin(), other.formulas.end());
        return *this;
    }
};

/// Finds out how a setup depends on one input of its model, and refuses what cannot follow it.
class MassSurvey {
  public:
    MassSurvey(const Setup& setup, const ModelDefinition::Input& mass)
        : setup_(setup), model_(setup.model), definition_(model_.definition()), mass_(mass) {
        const auto index = static_cast<std::size_t>(&mass - definition_.inputs.data());
        for (const double multiple : probed_multiples) {
            ModelDefinition moved{
                .inputs = definition_.inputs, .derived = definition_.derived, .functions = definition_.functions};
            for (ModelDefinition::Input& input : moved.inputs)
                input.value *= input.name == mass.name || input.leader == index ? multiple : 1;
            const Parameters::Values& values = probes_.emplace_back(moved).values();
            for (const auto& [name, value] : model_.parameters()) {
                if (!values.contains(name) || !are_same_numbers(values.at(name), value)) dependent_.insert(name);
            }
        }
    }

    void check_formula(const UserFormula& formula) const {
        const std::set<std::string> used = names_used_by(formula);
        for (const std::string& name : dependent_) {
            if (!used.contains(lower_case(name))) continue;
            throw InputError("'{}' uses {}, which would keep the card's value. Write it with sqrt_shat or mass().",
                             excerpt(formula.text), name);
        }
    }

    FollowedMass::Dependence dependence_of(const Subprocess& subprocess) const {
        const Skeleton skeleton(model_, subprocess, DiagramSplit::at_first_leg);
        FollowedMass::Dependence found;
        for (const Current& current : skeleton.currents) {
            if (current.kind != Current::Kind::amputated && has_the_mass(current.pdg))
                add_resonance(skeleton, current, found);
        }
        for (const std::string& formula : scaling_of(skeleton).formulas) {
            if (!found.resonance)
                throw InputError(
                    "{} has a coupling that depends on {}, but no such resonance. Make it a hypothesis of "
                    "its own.",
                    subprocess.name(model_), mass_.name);
            found.couplings.push_back(as_function_of_mass(formula));
        }
        return found;
    }

  private:
    [[noreturn]] void refuse(const std::string& cause) const {
        throw InputError("{}, so {} cannot follow the event. Use `scan` instead.", cause, mass_.name);
    }

    /// Whether the expression names a dependent parameter. With `of_legs`, so does the mass of a vertex's leg.
    bool depends(const Expression& expression, bool of_legs = false, int depth = 0) const {
        constexpr int most_nested_form_factors = 8;
        if (expression.kind != Expression::Kind::name)
            return std::ranges::any_of(expression.parts, [&](auto& part) { return depends(part, of_legs, depth); });
        const std::string& name = expression.text;
        if (const auto factor = definition_.form_factors.find(name); factor != definition_.form_factors.end())
            return depth < most_nested_form_factors && depends(parse_expression(factor->second), of_legs, depth + 1);
        return dependent_.contains(name) || (of_legs && (name == "Mass" || name == "OverMass2"));
    }

    const ModelDefinition::Particle& defined(int pdg) const {
        return *std::ranges::find(definition_.particles, std::abs(pdg), [](auto& own) { return std::abs(own.pdg); });
    }

    /// Any other dependence of the particle on the mass is refused.
    bool has_the_mass(int pdg) const {
        const ModelDefinition::Particle& particle = defined(pdg);
        const auto refuse_if_depends = [&](const char* what, const std::string& formula) {
            if (depends(parse_expression(formula)))
                refuse(fmt::format("the {} of {} depends on {}", what, particle.name, mass_.name));
        };
        refuse_if_depends("width", particle.width);
        if (particle.propagator) {
            refuse_if_depends("propagator", particle.propagator->numerator);
            refuse_if_depends("propagator", particle.propagator->denominator);
        }
        if (particle.mass != mass_.name) refuse_if_depends("mass", particle.mass);
        return particle.mass == mass_.name;
    }

    void add_resonance(const Skeleton& skeleton, const Current& current, FollowedMass::Dependence& found) const {
        const Particle& particle = model_.particle(current.pdg);
        if (current.kind == Current::Kind::external) refuse(particle.name + " is an external particle");
        if (skeleton.is_t_channel(current.legs)) refuse(particle.name + " is exchanged in a t-channel");
        if (model_.has_complex_masses()) refuse("the complex-mass scheme is used");
        if (current.is_forbidden_on_shell) refuse("a '$' removes the peak of " + particle.name);
        if (found.resonance && (found.legs != current.legs || std::abs(*found.resonance) != std::abs(current.pdg)))
            refuse(fmt::format("the diagrams have more than one resonance of the mass {}", mass_.name));
        if (skeleton.width(current, setup_.widths()) == 0 || particle.widening != 1 ||
            model_.automatic_decays().contains(defined(current.pdg).pdg)) {
            throw InputError(
                "the width of {} does not follow its mass, and must not be 0, automatic or widened. Give "
                "it as a number.",
                particle.name);
        }
        found.resonance = current.pdg;
        found.legs = current.legs;
    }

    /// Terms that are added must all depend on the mass in the same way.
    void add_term(std::optional<CouplingScaling>& sum, CouplingScaling term) const {
        if (sum && !std::ranges::equal(sum->ratios, term.ratios, are_same_numbers))
            throw InputError(
                "the couplings of the diagrams depend on {} in different ways, so it cannot follow the event. Leave "
                "out some diagrams, by coupling orders or with '/', or use `scan`.",
                mass_.name);
        if (!sum) sum = std::move(term);
    }

    CouplingScaling scaling_of(const std::string& coupling) const {
        CouplingScaling scaling;
        const Expression expression = parse_expression(coupling);
        if (!depends(expression)) return scaling;
        for (std::size_t i = 0; i < probes_.size(); ++i)
            scaling.ratios[i] = probes_[i].evaluate(expression) / model_.evaluate(expression);
        scaling.formulas.push_back(coupling);
        return scaling;
    }

    CouplingScaling scaling_of(const Vertex& vertex) const {
        const bool has_resonance =
            std::ranges::any_of(vertex.particles, [&](int pdg) { return defined(pdg).mass == mass_.name; });
        std::optional<CouplingScaling> sum;
        for (const Vertex::Term& term : vertex.terms) {
            if (depends(parse_expression(term.lorentz), has_resonance))
                refuse(fmt::format("a form factor depends on {}", mass_.name));
            add_term(sum, scaling_of(formula_of(vertex, term)));
        }
        return sum.value_or(CouplingScaling());
    }

    /// A Model keeps only the value of a coupling, so its formula is looked up in the definition.
    std::string formula_of(const Vertex& vertex, const Vertex::Term& term) const {
        for (const ModelDefinition::Vertex& other : definition_.vertices) {
            if (other.particles != vertex.particles) continue;
            for (const ModelDefinition::Term& own : other.terms) {
                if (own.colour == term.colour && own.lorentz == term.lorentz &&
                    model_.evaluate(parse_expression(own.coupling)) == term.coupling)
                    return own.coupling;
            }
        }
        throw std::logic_error("a coupling is not in its model's definition");
    }

    CouplingScaling scaling_of(const Skeleton& skeleton) const {
        std::map<const Vertex*, CouplingScaling> of_vertices;
        std::vector<CouplingScaling> of_currents;
        for (const Current& current : skeleton.currents) {
            std::optional<CouplingScaling> sum;
            for (const Fusion& fusion : current.fusions) {
                if (!of_vertices.contains(fusion.vertex)) of_vertices[fusion.vertex] = scaling_of(*fusion.vertex);
                CouplingScaling product = of_vertices[fusion.vertex];
                for (const CurrentIndex input : fusion.inputs) product *= of_currents[input];
                add_term(sum, std::move(product));
            }
            of_currents.push_back(sum.value_or(CouplingScaling()));
        }
        std::optional<CouplingScaling> sum;
        for (const Closure& closure : skeleton.closures)
            add_term(sum, CouplingScaling(of_currents[closure.current]) *= of_currents[closure.rest]);
        return sum.value_or(CouplingScaling());
    }

    /// Writes out the derived parameters that depend on the mass, and puts Mass(1) for the mass itself. `budget` limits
    /// the size of the result.
    void substitute_mass(Expression& expression, std::size_t& budget) const {
        if (budget-- == 0) refuse(fmt::format("a coupling has too long a formula of {}", mass_.name));
        const bool is_name = expression.kind == Expression::Kind::name;
        if (is_name && expression.text == mass_.name) {
            expression = parse_expression("Mass(1)");
            return;
        }
        if (is_name && dependent_.contains(expression.text)) {
            const auto derived =
                std::ranges::find(definition_.derived, expression.text, &ModelDefinition::Derived::name);
            if (derived == definition_.derived.end()) return;
            expression = parse_expression(derived->is_real ? "(" + derived->formula + ").real" : derived->formula);
            return substitute_mass(expression, budget);
        }
        for (Expression& part : expression.parts) substitute_mass(part, budget);
    }

    /// The result is compared with the model's own values, since a kernel cannot compute every formula of a model.
    Expression as_function_of_mass(const std::string& formula) const {
        Expression function = parse_expression(formula);
        std::size_t budget = 20000;
        substitute_mass(function, budget);
        for (std::size_t i = 0; i < probes_.size(); ++i) {
            const Complex traced = coupling_at(function, model_, mass_.value * probed_multiples[i]);
            if (!are_same_numbers(probes_[i].evaluate(formula), {traced.re.constant(), traced.im.constant()}))
                refuse(fmt::format("the coupling '{}' cannot be computed for each event", excerpt(formula)));
        }
        return function;
    }

    const Setup& setup_;
    const Model& model_;
    const ModelDefinition& definition_;
    const ModelDefinition::Input& mass_;
    /// The model's parameters at each of the `probed_multiples`.
    std::vector<Parameters> probes_;
    /// The parameters that change with the mass, which is one of them.
    std::set<std::string> dependent_;
};

}  // namespace

FollowedMass::FollowedMass(const Entry& key, const Setup& setup)
    : model_(setup.model), usual_mass_(input_named(key, model_).value) {
    const MassSurvey survey(setup, input_named(key, model_));
    at_place(key.place(), [&] {
        survey.check_formula(setup.collider.scale);
        for (const UserFormula& formula : setup.cut_settings().formulas) survey.check_formula(formula);
        for (const AmplitudeClass& members : setup.classes) amplitudes_.push_back(survey.dependence_of(members[0]));
    });
    if (std::ranges::none_of(amplitudes_, [](const Dependence& own) { return own.resonance.has_value(); }))
        key.fail("the mass of a resonance of the process");
}

Real FollowedMass::coupling_factor(std::size_t amplitude, const Momenta& momenta) const {
    const auto squared_at = [&](const Expression& coupling, Real mass) {
        const Complex value = coupling_at(coupling, model_, mass);
        return square(value.re) + square(value.im);
    };
    Real factor = 1;
    for (const Expression& coupling : amplitudes_[amplitude].couplings) {
        const Real mass = invariant_mass(sum_of(momenta, amplitudes_[amplitude].legs));
        factor *= squared_at(coupling, usual_mass_ < 0 ? -mass : mass);
        factor *= parameter(1 / squared_at(coupling, usual_mass_).constant());
    }
    return factor;
}

}  // namespace hemera
