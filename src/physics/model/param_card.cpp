#include "physics/model/param_card.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include <fmt/ranges.h>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

bool is_same_value(const std::string& one, const std::string& other) {
    return lower_case(one) == lower_case(other) || (to_number(one) && to_number(one) == to_number(other));
}

/// The words are those of one line: the integers of the code, and then the value.
void add_entry(ParamCard& card, const std::string& block, ParamCard::Words words, std::size_t line) {
    HEMERA_EXPECT(!words.empty());
    std::vector<int> code;
    while (words.size() > 1) {
        const std::optional<int> index = to_integer(words.front());
        if (!index) break;
        code.push_back(*index);
        words = words.subspan(1);
    }
    if (code.empty() && (words.size() > 1 || !to_number(words[0]))) {
        throw InputError("cannot read '{}' in block {}. Write an integer code and a value, with comments after '#'.",
                         excerpt(fmt::format("{}", fmt::join(words, " "))), excerpt(block));
    }
    const ParamCard::Entry entry{fmt::format("{}", fmt::join(words, " ")), line};
    const auto [known, is_new] = card.entries.try_emplace({block, code}, entry);
    // Blocks such as SPINFO hold the messages of a spectrum generator, which may repeat a code.
    const bool is_message = block.ends_with("info");
    if (!is_new && !is_message && !is_same_value(known->second.value, entry.value)) {
        throw InputError("{} {} was already set in line {}. Keep one of the two.", excerpt(block), fmt::join(code, " "),
                         known->second.line);
    }
}

}  // namespace

void ParamCard::for_each_line(const std::function<void(Words, std::size_t)>& visit) const {
    for (std::size_t number = 0; const std::string_view line : lines_of(*text)) {
        ++number;
        const std::vector<std::string_view> words = split(line.substr(0, line.find('#')));
        if (!words.empty()) at_place(fmt::format("{}:{}", source, number), [&] { visit(words, number); });
    }
}

ParamCard ParamCard::parse(std::string_view text, std::string source) {
    ParamCard card{std::move(source), {}, std::make_shared<const std::string>(text)};
    // While the block's name is empty, lines of numbers are skipped.
    std::string block;
    bool started = false;
    card.for_each_line([&](Words words, std::size_t number) {
        const std::string keyword = lower_case(words[0]);
        if (keyword == "block") {
            if (words.size() < 2) throw InputError("a block has no name. Write it as 'Block mass'.");
            // A block of quantum numbers comes once for each new particle, and holds no parameters.
            block = lower_case(words[1]) == "qnumbers" ? "" : lower_case(words[1]);
            const std::string rest = lower_case(fmt::to_string(fmt::join(words.subspan(2), "")));
            if (rest.starts_with("q=")) card.scales[block] = {rest.substr(2), number};
        } else if (keyword == "decay") {
            if (words.size() < 3) throw InputError("a width is incomplete. Write it as 'DECAY 6 1.49'.");
            add_entry(card, "decay", words.subspan(1), number);
            block.clear();  // The branching ratios that follow are no parameters.
        } else if (keyword == "xsection") {
            block.clear();
        } else if (!block.empty()) {
            add_entry(card, block, words, number);
        } else if (!started && to_number(words[0])) {
            throw InputError("an entry comes before any block. Put a line such as 'Block mass' above it.");
        }
        started = started || keyword == "block" || keyword == "decay";
    });
    if (card.entries.empty()) {
        throw InputError("{}: found no SLHA block. A parameter card has lines such as 'Block mass'.", card.source);
    }
    return card;
}

ParamCard ParamCard::read(const std::filesystem::path& path) {
    return parse(read_text(path, "parameter card", 16), path.string());
}

}  // namespace hemera
