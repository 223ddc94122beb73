#include "physics/model/ufo_files.hpp"

#include <algorithm>
#include <span>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "physics/model/arithmetic.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_file_megabytes = 256;

/// The classes of object_library.py, with their positional arguments.
const std::map<std::string_view, std::vector<const char*>>& ufo_classes() {
    static const std::map<std::string_view, std::vector<const char*>> classes{
        {"Particle",
         {"pdg_code", "name", "antiname", "spin", "color", "mass", "width", "texname", "antitexname", "charge"}},
        {"Parameter", {"name", "nature", "type", "value", "texname", "lhablock", "lhacode"}},
        {"Vertex", {"name", "particles", "color", "lorentz", "couplings"}},
        {"Coupling", {"name", "value", "order"}},
        {"Lorentz", {"name", "spins", "structure"}},
        {"Function", {"name", "arguments", "expression"}},
        {"CouplingOrder", {"name", "expansion_order", "hierarchy", "perturbative_expansion"}},
        {"FormFactor", {"name", "type", "value"}},
        {"Running", {"name", "run_objects", "value"}},
        {"Propagator", {"name", "numerator", "denominator"}}};
    return classes;
}

/// These attributes hold counterterms and precomputed widths, which are not used and so are never evaluated.
bool is_unused_attribute(std::string_view attribute) {
    return attribute == "counterterm" || attribute == "loop_particles" || attribute == "partial_widths";
}

}  // namespace

/// Evaluates the imports and assignments of one Python file. It skips the definitions of functions and classes, and
/// the branches of an `if` that are not taken.
class UfoFiles::ModuleReader {
  public:
    ModuleReader(UfoFiles& files, Names& names) : files_(files), names_(names) {}

    void run(const std::vector<LogicalLine>& lines, const std::string& source) {
        std::optional<std::size_t> skipped_indent;
        for (const LogicalLine& line : lines) {
            if (skipped_indent && line.indent > *skipped_indent) continue;
            skipped_indent.reset();
            const std::string& first = line.tokens[0];
            const bool is_main = first == "if" && line.tokens.size() > 1 && line.tokens[1] == "__name__";
            if (first == "def" || first == "class" || first == "except" || is_main) {
                skipped_indent = line.indent;
            } else {
                place_ = fmt::format("{}:{}", source, line.number);
                at_place(place_, [&] {
                    if (!opens_branch(line)) return run(line);
                    if (!takes_branch(line)) skipped_indent = line.indent;
                });
            }
        }
    }

  private:
    using Kind = Expression::Kind;

    /// Whether the line starts a branch of an `if`, as for the switches of SMEFTatNLO. It ends the ones that it leaves.
    bool opens_branch(const LogicalLine& line) {
        const std::string& first = line.tokens[0];
        const bool continues = (first == "elif" || first == "else") && is_taken_.contains(line.indent);
        is_taken_.erase(is_taken_.lower_bound(line.indent + (continues ? 1 : 0)), is_taken_.end());
        if (first != "if" && !continues) return false;
        if (line.tokens.back() != ":" || (first != "else" && line.tokens.size() < 3))
            throw InputError("write '{}' with its colon on one line, and what follows on the next.", first);
        return true;
    }

    bool takes_branch(const LogicalLine& line) {
        bool& is_taken = is_taken_[line.indent];
        if (is_taken) return false;
        is_taken = line.tokens[0] == "else" || holds({line.tokens.begin() + 1, line.tokens.end() - 1});
        return is_taken;
    }

    bool holds(std::vector<std::string> tokens) {
        // The parser's own `not` applies to numbers, and so not to a switch in another file.
        const bool is_negated = tokens.size() == 4 && tokens[0] == "not" && tokens[2] == ".";
        if (is_negated) tokens.erase(tokens.begin());
        return (value_of(parse_assignment({0, 0, std::move(tokens)}).back()).real() != 0) != is_negated;
    }

    void run(const LogicalLine& line) {
        const std::string& first = line.tokens[0];
        if (first == "import" || first == "from") return import(line.tokens);
        if (first == "pass" || first == "print" || first == "global") return;
        if ((first == "try" || first == "else" || first == "finally") && line.tokens.size() == 2) return;
        for (const char* word : {"for", "while", "with", "exec", "del", "raise"}) {
            if (first != word) continue;
            throw InputError(
                "a model's files are read as data and not run, so '{}' is not supported. Write its result out.", word);
        }
        const std::vector<Expression> parts = parse_assignment(line);
        if (parts[0].kind == Kind::attribute && is_unused_attribute(parts[0].text)) return;
        const UfoValue value = value_of(parts.back());
        for (const Expression& target : std::span(parts).first(parts.size() - 1)) {
            if (target.kind == Kind::name) {
                names_[target.text] = value;
                continue;
            }
            const UfoValue owner = target.kind == Kind::attribute ? value_of(target.parts[0]) : UfoValue();
            if (owner.instance == nullptr)
                throw InputError("only a name, or an object's attribute, can be assigned to.");
            owner.instance->attributes[target.text] = value;
        }
    }

    /// "from module import name" reads the module at once. After "import module", it is read when it is first used.
    void import(const std::vector<std::string>& tokens) {
        const auto keyword = std::ranges::find(tokens, "import");
        if (keyword == tokens.end()) throw InputError("expected 'import'.");
        const std::string from = keyword == tokens.begin() || keyword[-1] == "." ? "" : keyword[-1];
        if (!from.empty() && (from == "object_library" || !files_.read(from))) return;
        for (auto word = keyword + 1; word != tokens.end(); ++word) {
            if (*word == "," || *word == "(" || *word == ")" || *word == ".") continue;
            const std::string& name = *word;
            if (tokens.end() - word > 2 && word[1] == "as") word += 2;
            if (from.empty()) {
                names_[*word] = {.kind = UfoValue::Kind::module, .text = name};
            } else if (const Names& other = files_.modules_[from]; name == "*") {
                for (const auto& [key, value] : other) names_[key] = value;
            } else if (other.contains(name)) {
                names_[*word] = other.at(name);
            }
        }
    }

    UfoValue value_of(const Expression& e) {
        switch (e.kind) {
            case Kind::text: return {.kind = UfoValue::Kind::text, .text = e.text};
            case Kind::name:
                if (names_.contains(e.text)) return names_[e.text];
                return e.text == "None" ? UfoValue() : number(e);
            case Kind::attribute: return attribute(e);
            case Kind::call: return call(e);
            case Kind::list:
            case Kind::dictionary: return collection(e);
            case Kind::sum: return joined(e);
            default: return number(e);
        }
    }

    UfoValue number(const Expression& e) const {
        return {UfoValue::Kind::number, Arithmetic()(e, [&](const std::string& name) {
                    const auto found = names_.find(name);
                    return found != names_.end() && found->second.kind == UfoValue::Kind::number ? &found->second.number
                                                                                                 : nullptr;
                })};
    }

    UfoValue collection(const Expression& e) {
        constexpr double max_nesting = 16;
        UfoValue whole{e.kind == Kind::list ? UfoValue::Kind::list : UfoValue::Kind::dictionary, 1};
        std::vector<UfoValue> items;
        items.reserve(e.parts.size());
        for (const Expression& part : e.parts) {
            // A list or dictionary keeps its depth of nesting in `number`.
            if (items.emplace_back(value_of(part)).items)
                whole.number = std::max(whole.number.real(), items.back().number.real() + 1);
        }
        if (whole.number.real() > max_nesting) throw InputError("lists may nest at most {} levels deep.", max_nesting);
        whole.items = std::make_shared<const std::vector<UfoValue>>(std::move(items));
        return whole;
    }

    /// A sum of strings is their concatenation, and any other sum is a number.
    UfoValue joined(const Expression& sum) {
        UfoValue whole = value_of(sum.parts[0]);
        if (whole.kind != UfoValue::Kind::text) return number(sum);
        if (sum.text.find('-') != std::string::npos) throw InputError("texts cannot be subtracted.");
        for (const Expression& part : std::span(sum.parts).subspan(1)) {
            whole.text += value_of(part).string();
            files_.characters_ += whole.text.size();
            if (files_.characters_ > max_file_megabytes << 20)
                throw InputError("the model's texts add up to more than {} MB.", max_file_megabytes);
        }
        return whole;
    }

    UfoValue attribute(const Expression& e) {
        if (e.parts[0].text == "cmath" || e.parts[0].text == "math") return number(e);
        const UfoValue owner = value_of(e.parts[0]);
        if (owner.kind != UfoValue::Kind::module) return owner.object()[e.text];
        if (!files_.read(owner.text)) throw InputError("the model has no file {}.py. Is it complete?", owner.text);
        const Names& names = files_.modules_[owner.text];
        if (!names.contains(e.text)) throw InputError("{}.py defines no '{}'.", owner.text, excerpt(e.text));
        return names.at(e.text);
    }

    UfoValue call(const Expression& e) {
        if (e.function() == "anti" && e.parts[0].kind == Kind::attribute) {
            UfoObject conjugate = value_of(e.parts[0].parts[0]).object();
            conjugate.attributes["pdg_code"].number *= conjugate["name"].text == conjugate["antiname"].text ? 1 : -1;
            conjugate.is_conjugate = true;
            return add(std::move(conjugate));
        }
        const auto known = ufo_classes().find(e.function());
        if (known == ufo_classes().end()) return number(e);
        UfoObject object{std::string(known->first), place_, {}};
        for (std::size_t i = 0; const Expression& argument : std::span(e.parts).subspan(1)) {
            if (argument.kind == Kind::keyword) {
                if (!is_unused_attribute(argument.text)) object.attributes[argument.text] = value_of(argument.parts[0]);
            } else if (i < known->second.size()) {
                object.attributes[known->second[i++]] = value_of(argument);
            }
        }
        return add(std::move(object));
    }

    UfoValue add(UfoObject object) {
        return {.kind = UfoValue::Kind::object,
                .instance = files_.objects_.emplace_back(std::make_unique<UfoObject>(std::move(object))).get()};
    }

    UfoFiles& files_;
    Names& names_;
    std::string place_;
    /// Whether a branch has been taken, for the `if` that is open at each indentation.
    std::map<std::size_t, bool> is_taken_;
};

bool UfoFiles::read(const std::string& module) {
    constexpr std::size_t max_modules = 64;
    if (modules_.contains(module)) return true;
    const std::filesystem::path path = folder_ / (module + ".py");
    if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown)) return false;
    if (modules_.size() == max_modules) throw InputError("a model may use at most {} files.", max_modules);
    const std::string text = read_text(path, "model file", max_file_megabytes);
    digest_ = digest_ * 31 + stable_hash(text);
    ModuleReader(*this, modules_[module]).run(logical_lines(text, path.string()), path.string());
    return true;
}

std::vector<const UfoObject*> UfoFiles::objects(std::string_view type) const {
    std::vector<const UfoObject*> found;
    for (const auto& object : objects_) {
        if (object->type == type && !object->is_conjugate) found.push_back(object.get());
    }
    return found;
}

}  // namespace hemera
