#include "plugins/root/root_table.hpp"

#include <algorithm>

#include <TObjString.h>

#include "core/support/text.hpp"
#include "io/streams/result_format.hpp"

namespace hemera {

namespace {

std::optional<TableFormat> format_of(const StoredObject& object) {
    if (object.type == "TTree" || object.type == "TNtuple" || object.type == "TNtupleD") return TableFormat::ttree;
    return object.type == "ROOT::RNTuple" ? std::optional(TableFormat::rntuple) : std::nullopt;
}

StoredObject choose_table(const RootFile& file, const std::string& wanted) {
    std::vector<StoredObject> tables = file.objects();
    std::erase_if(tables,
                  [&](const StoredObject& o) { return !format_of(o) || (!wanted.empty() && o.name != wanted); });
    if (tables.empty()) {
        throw InputError("{}: there is no TTree or RNTuple{}. {} Check the {}.", file.path().string(),
                         wanted.empty() ? "" : fmt::format(" '{}'", excerpt(wanted)), file.list_objects(),
                         wanted.empty() ? "file" : "name");
    }
    if (tables.size() > 1) {
        std::erase_if(tables, [](const StoredObject& table) {
            const std::string name = lower_case(table.name);
            return name != "events" && name != "delphes" && name != "tree";
        });
    }
    if (tables.size() != 1) {
        throw InputError("{}: there are several trees. {} Name the one to read.", file.path().string(),
                         file.list_objects());
    }
    return tables[0];
}

class RootTable : public TableReader {
  public:
    RootTable(const std::filesystem::path& path, const std::string& tree)
        : file_(path), table_(choose_table(file_, tree)) {
        file_.checked([&] {
            columns_ = (format_of(table_) == TableFormat::ttree ? tree_columns : rntuple_columns)(file_, table_.name);
            entries_ = columns_->entries();
        });
    }

    TableFormat format() const override { return *format_of(table_); }
    const std::filesystem::path& path() const override { return file_.path(); }
    std::string tree() const override { return table_.name; }
    std::optional<std::uint64_t> known_size() const override { return entries_; }
    const std::vector<Field>& fields() const override { return columns_->fields(); }

    std::vector<StoredObject> other_objects() const override {
        std::vector<StoredObject> others = file_.objects();
        std::erase_if(others, [&](const StoredObject& object) { return object.name == table_.name; });
        return others;
    }

    std::string stored_record() const override {
        const auto is_record = [](const StoredObject& o) { return o.name == record_object && o.type == "TObjString"; };
        if (std::ranges::none_of(file_.objects(), is_record)) return "";
        const std::unique_ptr<TObjString> text(&file_.get<TObjString>(record_object));
        return text->GetString().Data();
    }

    void choose(const std::vector<std::size_t>& chosen) override {
        refuse_text(*this, chosen);
        readers_.clear();
        for (const std::size_t field : chosen) file_.checked([&] { readers_.push_back(columns_->open(field)); });
    }

    bool has_text_of(std::size_t field) const override {
        return !fields()[field].is_list && fields()[field].kind != Field::Kind::real;
    }

    std::string text_of(std::size_t field) const override {
        std::string text;
        file_.checked([&] {
            TextReader& reader = text_readers_[field];
            if (!reader) reader = open_text(field);
            text = reader(read_ - 1);
        });
        return text;
    }

    bool next(TableEntry& entry) override {
        if (read_ == entries_) return false;
        entry.clear(readers_.size());
        file_.checked([&] {
            for (std::size_t i = 0; i < readers_.size(); ++i) {
                exact_.clear();
                readers_[i](read_, exact_);
                for (const long double value : exact_) entry.values[i].push_back(static_cast<double>(value));
            }
        });
        ++read_;
        return true;
    }

    std::size_t skip(std::size_t count) override {
        const std::size_t rows = std::min<std::uint64_t>(count, entries_ - read_);
        read_ += rows;
        return rows;
    }

    double fraction_read() const override {
        return entries_ == 0 ? 1 : static_cast<double>(read_) / static_cast<double>(entries_);
    }
    /// Entries are counted from 0, as ROOT counts them.
    std::string place() const override {
        return fmt::format("{}, entry {}", path().string(), read_ == 0 ? 0 : read_ - 1);
    }

  private:
    TextReader open_text(std::size_t field) const {
        if (fields()[field].kind == Field::Kind::text) return columns_->open_text(field);
        return [read = columns_->open(field)](std::uint64_t entry) {
            std::vector<long double> values;
            read(entry, values);
            const long double value = values.at(0);
            return value < 0 ? fmt::to_string(static_cast<std::int64_t>(value))
                             : fmt::to_string(static_cast<std::uint64_t>(value));
        };
    }

    RootFile file_;
    StoredObject table_;
    std::unique_ptr<RootColumns> columns_;
    std::vector<ColumnReader> readers_;
    mutable std::map<std::size_t, TextReader> text_readers_;
    std::vector<long double> exact_;
    std::uint64_t entries_ = 0;
    std::uint64_t read_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> open_root_table(const std::filesystem::path& path, const std::string& tree) {
    return std::make_unique<RootTable>(path, tree);
}

}  // namespace hemera
