// Makes the handlers that store the keys of a tracker's card, each with its range.
#pragma once

#include <functional>
#include <vector>

#include "io/toml/entry.hpp"

namespace hemera::card_keys {

using Handler = std::function<void(const Entry&)>;

/// No number of the card is greater than this, so that its square is finite in single precision.
constexpr double greatest = 1e15;

inline double positive_number(const Entry& entry) {
    if (entry.number() <= 0) entry.fail("above 0");
    return entry.between(1 / greatest, greatest);
}

inline Handler number(double& value, double least = -greatest, double most = greatest) {
    return [&value, least, most](const Entry& entry) { value = entry.between(least, most); };
}

inline Handler positive(double& value) {
    return [&value](const Entry& entry) { value = positive_number(entry); };
}

inline Handler whole(std::size_t& value, std::size_t least, std::size_t most) {
    return [&value, least, most](const Entry& entry) {
        value = entry.whole(static_cast<double>(least), static_cast<double>(most));
    };
}

inline Handler flag(bool& value) {
    return [&value](const Entry& entry) { value = entry.flag(); };
}

inline Handler table(Entry::Handlers handlers) {
    return [handlers = std::move(handlers)](const Entry& entry) { entry.read(handlers); };
}

/// The handler of a key that is read elsewhere.
inline void elsewhere(const Entry& /*entry*/) {}

/// The elements of a list that must have `count` of them. `form` describes the list in the message.
inline std::vector<Entry> list_of(const Entry& entry, std::size_t count, std::string_view form) {
    if (!entry.is_list() || entry.elements().size() != count) entry.fail(form);
    return entry.elements();
}

/// The table of that name, or an empty one.
inline const Entry& section(const Entry& card, std::string_view name) {
    static const Entry empty;
    const Entry* found = card.find(name);
    return found != nullptr ? *found : empty;
}

}  // namespace hemera::card_keys
