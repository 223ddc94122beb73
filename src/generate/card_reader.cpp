#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "generate/card.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_key_depth = 32;

/// One value of the card.
class Entry {
  public:
    /// Paths are relative to `folder`.
    Entry(std::string key, const toml::node& node, fs::path folder)
        : key_(std::move(key)), node_(node), folder_(std::move(folder)) {}

    std::string text() const {
        if (!node_.is_string()) fail("text in quotes");
        return node_.as_string()->get();
    }
    fs::path path() const { return folder_ / text(); }

    /// One text, or a list of them.
    std::vector<std::string> texts() const {
        if (!node_.is_array()) return {text()};
        std::vector<std::string> list;
        for (const toml::node& element : *node_.as_array()) list.push_back(Entry(key_, element, folder_).text());
        return list;
    }

    std::string choice(const std::vector<std::string>& choices) const {
        std::string chosen = lower_case(text());
        if (std::ranges::count(choices, chosen) == 0) fail(fmt::format("one of \"{}\"", fmt::join(choices, "\", \"")));
        return chosen;
    }

    double number() const {
        const double value =
            node_.is_integer() ? static_cast<double>(node_.as_integer()->get()) : node_.value_or(NAN * 1.0);
        if (!node_.is_number() || !std::isfinite(value)) fail("a finite number, without quotes or unit");
        return value;
    }

    double between(double least, double greatest) const {
        if (number() < least || number() > greatest) fail(fmt::format("a number from {:g} to {:g}", least, greatest));
        return number();
    }

    std::uint64_t whole(double least, double greatest) const {
        if (between(least, greatest) != std::floor(number())) fail("a whole number");
        return node_.is_integer() ? static_cast<std::uint64_t>(node_.as_integer()->get())
                                  : static_cast<std::uint64_t>(number());
    }

    bool flag() const {
        if (!node_.is_boolean()) fail("true or false");
        return node_.as_boolean()->get();
    }

    std::string formula() const { return node_.is_string() ? text() : fmt::format("{}", between(1e-3, 1e9)); }

  private:
    [[noreturn]] void fail(std::string_view expected) const {
        throw InputError("{} must be {}.", excerpt(key_), expected);
    }

    std::string key_;
    const toml::node& node_;
    fs::path folder_;
};

class CardReader {
  public:
    CardReader() {
        add_run_keys();
        add_physics_keys();
        add_cut_keys();
    }
    CardReader(const CardReader&) = delete;
    CardReader& operator=(const CardReader&) = delete;

    void read_file(const fs::path& path) {
        const std::string text = read_text(path, "card", 1);
        const toml::table table = parse(text, path.string());
        folder_ = path.parent_path();
        if (const toml::node* version = table.get("version")) read("version", *version, path.string(), true);
        read("", table, path.string(), true);
        folder_.clear();
    }

    void apply(const Override& entry) {
        toml::table table{{"value", entry.value}};
        try {
            if (!entry.is_text) table = parse("value = " + entry.value, entry.flag);
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the shell has taken the quotes off a string
        }
        if (entry.key.starts_with("cuts.") && !card_.cuts) {
            card_.cuts.emplace();
            card_.cuts_amend_defaults = true;
        }
        read(entry.key, *table.get("value"), entry.flag, false);
    }

    Card finish(const std::string& source) && {
        if (card_.processes.empty())
            throw InputError("{}: there is no process. Add a line such as process = \"p p > t t~\" at the top.",
                             source);
        return std::move(card_);
    }

  private:
    using Handler = std::function<void(const Entry&)>;

    static toml::table parse(const std::string& text, const std::string& source) {
        // The parser follows dotted keys by recursion.
        for (const std::string_view line : lines_of(text)) {
            if (std::ranges::count(line.substr(0, line.find_first_of("=#")), '.') >
                    static_cast<std::ptrdiff_t>(max_key_depth) &&
                trimmed(line)[0] != '"') {
                throw InputError("{}: a key may have at most {} parts.", source, max_key_depth);
            }
        }
        try {
            return toml::parse(text, source);
        } catch (const toml::parse_error& error) {
            throw InputError("{}:{}: {}. A card is TOML: write key = value, with text in double quotes.", source,
                             error.source().begin.line, excerpt(error.description()));
        }
    }

    void add_run_keys() {
        handlers_["version"] = [](const Entry& e) {
            if (e.whole(1, 1e9) > Card::format_version) throw InputError("this card needs a newer Hemera. Update it.");
        };
        handlers_["events"] = [this](const Entry& e) { card_.events = e.whole(0, 1e10); };
        handlers_["accuracy"] = [this](const Entry& e) { card_.accuracy = e.between(1e-7, 1); };
        handlers_["seed"] = [this](const Entry& e) { card_.seed = e.whole(0, 0x1p63); };
        handlers_["integration.method"] = [this](const Entry& e) {
            card_.regular_grid = e.choice({"vegas", "grid"}) == "grid";
        };
        handlers_["integration.points_per_axis"] = [this](const Entry& e) { card_.points_per_axis = e.whole(2, 1e9); };
        handlers_["integration.phase_space"] = [this](const Entry& e) {
            card_.flat_phase_space = e.choice({"channels", "rambo"}) == "rambo";
        };
        handlers_["unweighting.overweight"] = [this](const Entry& e) { card_.overweight = e.between(0, 0.5); };
    }

    void add_physics_keys() {
        handlers_["process"] = [this](const Entry& e) { card_.processes = e.texts(); };
        handlers_["model.name"] = [this](const Entry& e) { card_.model.name = built_in_model(e.text()).name; };
        handlers_["model.param_card"] = [this](const Entry& e) { card_.model.param_card = e.path(); };
        handlers_["model.widths"] = [this](const Entry& e) { card_.widths = parse_widths(e.text()); };
        handlers_["collider.beams"] = [this](const Entry& e) { card_.beams = e.choice({"pp", "ppbar", "ee"}); };
        handlers_["collider.sqrt_s"] = [this](const Entry& e) { card_.sqrt_s = e.between(1e-3, 1e7); };
        handlers_["collider.pdf"] = [this](const Entry& e) { card_.pdf = e.text(); };
        handlers_["collider.scale"] = [this](const Entry& e) { card_.scale = {e.formula(), place_}; };
    }

    void add_cut_keys() {
        for (const std::string& name : CutSettings::names()) {
            handlers_["cuts." + name] = [this, name](const Entry& e) { card_.cuts->values[name] = e.number(); };
        }
        handlers_["cuts.bwcutoff"] = [this](const Entry& e) { card_.cuts->bwcutoff = e.between(1e-3, 1e12); };
        handlers_["cuts.cut_decays"] = [this](const Entry& e) { card_.cuts->cut_decays = e.flag(); };
        handlers_["cuts.maxjetflavor"] = [this](const Entry& e) {
            card_.cuts->maxjetflavor = static_cast<int>(e.whole(1, 5));
        };
        handlers_["cuts.formulas"] = [this](const Entry& e) {
            card_.cuts->formulas.clear();
            for (const std::string& text : e.texts()) card_.cuts->formulas.push_back({text, place_});
        };
    }

    void read(const std::string& key, const toml::node& node, const std::string& source, bool has_lines) {
        static const std::vector<std::string> sections{"",         "define", "model",       "model.parameters",
                                                       "collider", "cuts",   "integration", "unweighting"};
        const std::string place = has_lines ? fmt::format("{}:{}", source, node.source().begin.line) : source;
        if (std::ranges::count(sections, key) == 0) {
            card_.places[key] = place_ = place;
            return at_place(place, [&] { read_value(key, node, sections); });
        }
        if (!node.is_table())
            throw InputError("{}: {} is a table. Give one of its keys, as in [model] and name = \"sm\".", place, key);
        if (key == "cuts") {
            card_.cuts.emplace();
            card_.cuts_amend_defaults = false;
        }
        for (const auto& [name, value] : *node.as_table())
            read(key + (key.empty() ? "" : ".") + std::string(name.str()), value, source, has_lines);
    }

    void read_value(const std::string& key, const toml::node& node, const std::vector<std::string>& sections) {
        const Entry entry(key, node, folder_);
        const std::string name = key.substr(key.rfind('.') + 1);
        if (const auto handler = handlers_.find(key); handler != handlers_.end()) {
            handler->second(entry);
        } else if (key == "define." + name) {
            card_.definitions[lower_case(name)] = fmt::format("{}", fmt::join(entry.texts(), " "));
        } else if (key == "model.parameters." + name) {
            std::erase_if(card_.model.parameters,
                          [&](const auto& given) { return lower_case(given.first) == lower_case(name); });
            card_.model.parameters[name] = {entry.number(), place_};
        } else {
            std::vector<std::string> known(sections.begin() + 1, sections.end());
            for (const auto& [other, unused] : handlers_) {
                // The right name in the wrong table is the likeliest slip.
                if (other.substr(other.rfind('.') + 1) == lower_case(name))
                    throw InputError("unknown key '{}'. Did you mean '{}'?", excerpt(key), other);
                if (!node.is_table()) known.push_back(other);
            }
            throw InputError("unknown key '{}'. {}", excerpt(key), suggestion(key, known));
        }
    }

    Card card_;
    std::map<std::string, Handler> handlers_;
    fs::path folder_;
    std::string place_;
};

}  // namespace

Card load_card(const std::string& card_or_process, const std::vector<Override>& overrides) {
    CardReader reader;
    std::error_code no_file;
    const bool looks_like_process =
        card_or_process.find_first_of("> ") != std::string::npos && !card_or_process.ends_with(".toml");
    if (looks_like_process && !fs::exists(card_or_process, no_file)) {
        reader.apply({"process", card_or_process, "", true});
    } else {
        reader.read_file(card_or_process);
    }
    for (const Override& entry : overrides) reader.apply(entry);
    return std::move(reader).finish(card_or_process);
}

}  // namespace hemera
