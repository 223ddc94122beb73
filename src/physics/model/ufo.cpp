// Turns the objects of a UFO model's files into a ModelDefinition (Degrande et al., arXiv:1108.2040).

#include <algorithm>
#include <array>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/model/arithmetic.hpp"
#include "physics/model/ufo_files.hpp"

namespace hemera {

namespace {

class UfoReader {
  public:
    explicit UfoReader(const std::filesystem::path& folder) : files_(folder) {
        for (const char* module : {"parameters", "particles", "couplings", "lorentz", "vertices"}) {
            if (!files_.read(module))
                throw InputError("'{}' is no UFO model, since it lacks {}.py. Name the folder that has it.",
                                 folder.string(), module);
        }
        for (const char* module : {"coupling_orders", "function_library", "form_factors", "running"})
            files_.read(module);
        model_.name = folder.string();
        model_.digest = files_.digest();
    }

    ModelDefinition read() && {
        model_.charges = {"electric charge"};
        for_each("Parameter", &UfoReader::add_parameter);
        for_each("Function", &UfoReader::add_function);
        for_each("FormFactor", &UfoReader::add_form_factor);
        for_each("CouplingOrder", &UfoReader::add_order);
        for_each("Particle", &UfoReader::add_particle);
        for_each("Vertex", &UfoReader::add_vertex);
        for_each("Running", &UfoReader::add_running);
        return std::move(model_);
    }

  private:
    void for_each(std::string_view type, void (UfoReader::*add)(const UfoObject&)) {
        for (const UfoObject* object : files_.objects(type)) at_place(object->place, [&] { (this->*add)(*object); });
    }

    void add_parameter(const UfoObject& parameter) {
        const std::string& name = parameter["name"].string();
        const std::string formula = parameter["value"].formula();
        if (parameter["nature"].string() != "external") {
            model_.derived.push_back({name, formula, parameter["type"].string() == "real"});
            return;
        }
        std::vector<int> code;
        for (const UfoValue& index : parameter["lhacode"].list()) code.push_back(index.whole());
        const std::complex<double> value = Arithmetic()(parse_expression(formula));
        if (value.imag() != 0)
            throw InputError("the external parameter {} is complex. Split it into two real ones.", name);
        model_.inputs.push_back({name, lower_case(parameter["lhablock"].string()), code, value.real()});
    }

    void add_function(const UfoObject& function) {
        std::vector<std::string> arguments;
        for (const UfoValue& names : function["arguments"].list()) {
            for (const std::string_view name : split(names.string(), ", ")) arguments.emplace_back(name);
        }
        model_.functions.push_back({function["name"].string(), arguments, function["expression"].formula()});
    }

    void add_form_factor(const UfoObject& factor) {
        model_.form_factors[factor["name"].string()] = factor["value"].formula();
    }

    void add_order(const UfoObject& order) {
        constexpr int no_limit = 99;
        const int limit = order["expansion_order"].whole();
        model_.orders[order["name"].string()] = {order["hierarchy"].whole(),
                                                 limit > 0 && limit < no_limit ? std::optional(limit) : std::nullopt};
    }

    /// Ghosts and Goldstone bosons have no part in unitary gauge.
    static bool is_unphysical(const UfoObject& particle) {
        const auto is_set = [&](const char* key) {
            return particle.find(key) != nullptr && particle[key].number != 0.0;
        };
        return particle["spin"].whole() < 0 ||
               std::ranges::any_of(std::array{"GhostNumber", "GoldstoneBoson", "goldstoneboson", "goldstone"}, is_set);
    }

    /// Gives the formula of a mass or width, which is usually the name of a Parameter object.
    static std::string parameter_in(const UfoValue& value) {
        const std::string formula =
            value.kind == UfoValue::Kind::object ? value.object()["name"].string() : value.formula();
        return lower_case(formula) == "zero" ? "0" : formula;
    }

    void add_particle(const UfoObject& given) {
        if (is_unphysical(given)) return;
        ModelDefinition::Particle particle{given["pdg_code"].whole(),    given["name"].string(),
                                           given["antiname"].string(),   given["spin"].whole(),
                                           given["color"].whole(),       parameter_in(given["mass"]),
                                           parameter_in(given["width"]), {{"electric charge", given["charge"].real()}}};
        if (codes_.contains(particle.pdg)) {
            if (std::ranges::count(model_.particles, particle.name, &ModelDefinition::Particle::anti_name) > 0) return;
            throw InputError("another particle has the PDG code {} too. Give each its own.", particle.pdg);
        }
        codes_.insert(particle.pdg);
        if (particle.name != particle.anti_name) {
            codes_.insert(-particle.pdg);
            if (const UfoValue* number = given.find("LeptonNumber")) particle.charges["lepton number"] = number->real();
        }
        if (particle.charges.size() > model_.charges.size()) model_.charges.emplace_back("lepton number");
        if (const UfoValue* choice = given.find("propagator")) {
            // If a particle lists several propagators, the first is that of unitary gauge.
            const bool is_named = choice->kind == UfoValue::Kind::dictionary;
            if (is_named ? choice->dictionary().empty() : choice->list().empty())
                throw InputError("the particle {} has an empty list of propagators. Remove it.",
                                 excerpt(particle.name));
            const UfoValue first = is_named ? choice->dictionary().at(0).second : choice->list().at(0);
            particle.propagator = {first.object()["numerator"].formula(), first.object()["denominator"].formula()};
        }
        model_.particles.push_back(std::move(particle));
    }

    void add_vertex(const UfoObject& given) {
        ModelDefinition::Vertex vertex;
        for (const UfoValue& particle : given["particles"].list()) {
            if (is_unphysical(particle.object())) return;
            vertex.particles.push_back(particle.object()["pdg_code"].whole());
        }
        if (vertex.particles.size() < 3) return;  // A vertex of two legs is a counterterm.
        const std::vector<UfoValue> colours = given["color"].list();
        const std::vector<UfoValue> structures = given["lorentz"].list();
        for (const auto& [key, couplings] : given["couplings"].dictionary()) {
            const std::vector<UfoValue> places = key.list();
            const auto pick = [&](const std::vector<UfoValue>& from, std::size_t index) {
                if (places.size() > index && static_cast<std::size_t>(places[index].whole()) < from.size())
                    return from[places[index].whole()];
                throw InputError(
                    "a key of `couplings` names no colour and Lorentz structure of this vertex. Repair it.");
            };
            const UfoValue* structure = pick(structures, 1).object().find("structure");
            for (const UfoValue& coupling : couplings.list()) {
                vertex.terms.push_back({pick(colours, 0).formula(),
                                        structure != nullptr ? structure->formula() : "external",
                                        coupling.object()["value"].formula(), orders_of(coupling.object())});
            }
        }
        model_.vertices.push_back(std::move(vertex));
    }

    /// Each list of `run_objects` names the parameter that runs, and then the factors of one term of its derivative.
    void add_running(const UfoObject& given) {
        for (const UfoValue& objects : given["run_objects"].list()) {
            ModelDefinition::Running term{"", "", "(" + given["value"].formula() + ")", 0, given.place};
            std::vector<const UfoObject*> inputs;
            for (const UfoValue& object : objects.list()) {
                const std::string& name = object.object()["name"].string();
                if (inputs.empty() || (name != "aS" && name != "G")) {
                    inputs.push_back(&object.object());
                    continue;
                }
                term.strong_power += name == "G" ? 1 : 2;
                if (name == "aS") term.formula += "/(4*pi)";
            }
            const auto can_run = [](const UfoObject* input) {
                return (*input)["nature"].string() == "external" && (*input)["name"].string() != "aS";
            };
            if (inputs.size() != 2 || term.strong_power == 0 || !std::ranges::all_of(inputs, can_run))
                throw InputError(
                    "only a running that is linear in the external parameters and has a factor aS or G is supported. "
                    "Write each term as [P.c1, P.c2, P.aS], or remove it.");
            term.target = (*inputs[0])["name"].string();
            term.source = (*inputs[1])["name"].string();
            model_.running.push_back(std::move(term));
            for (const UfoObject* input : inputs) add_scale_of(*input);
        }
    }

    /// The scale of a block is an input, which has the name and the code that MadGraph gives it.
    void add_scale_of(const UfoObject& parameter) {
        constexpr double usual_scale = 91.188;
        const std::string block = lower_case(parameter["lhablock"].string());
        const std::string name = block + "__scale";
        if (std::ranges::count(model_.inputs, name, &ModelDefinition::Input::name) > 0) return;
        const UfoValue* scale = parameter.find("scale");
        model_.inputs.push_back({.name = name,
                                 .block = block,
                                 .code = {0},
                                 .value = scale != nullptr ? scale->real() : usual_scale,
                                 .is_scale = true});
    }

    /// A coupling order that the model does not declare gets the weight 1, or 2 if it is QED. This follows
    /// Model.get_order_hierarchy in MadGraph's madgraph/core/base_objects.py.
    std::map<std::string, int> orders_of(const UfoObject& coupling) {
        std::map<std::string, int> orders;
        for (const auto& [name, power] : coupling["order"].dictionary()) {
            orders[name.string()] = power.whole();
            model_.orders.try_emplace(name.text, ModelDefinition::Order{name.text == "QED" ? 2 : 1});
        }
        return orders;
    }

    UfoFiles files_;
    ModelDefinition model_;
    std::set<int> codes_;
};

}  // namespace

ModelDefinition read_ufo(const std::filesystem::path& folder) {
    return UfoReader(folder).read();
}

}  // namespace hemera
