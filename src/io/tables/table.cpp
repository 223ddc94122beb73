#include "io/tables/table.hpp"

#include <algorithm>
#include <cmath>

#include <fcntl.h>
#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "io/tables/csv_syntax.hpp"
#include "io/tables/csv_writer.hpp"
#include "io/tables/memory_table.hpp"
#include "io/tables/npy_reader.hpp"
#include "io/tables/root_module.hpp"
#include "io/tables/table_chain.hpp"
#include "io/tables/table_record.hpp"
#include "io/tables/text_table.hpp"

namespace hemera {

namespace {

/// ROOT insists on making its file itself, and by name. So it writes in a scratch folder, where the file loses that
/// name at once, and the finished content is copied to the output.
class PendingTree : public TableWriter {
  public:
    PendingTree(const std::filesystem::path& path, const std::string& tree, std::vector<Field> fields)
        : file_(path), fields_(std::move(fields)) {
        const RootModule& module = root_module(path);
        const std::filesystem::path scratch = folder_.emplace(scratch_folder_for(path)).path() / "table.root";
        tree_ = module.create_tree(scratch, path, tree, fields_);
        content_ = FileDescriptor(open(scratch.c_str(), O_RDONLY | O_CLOEXEC));
        std::error_code left_to_destructor;
        std::filesystem::remove_all(scratch.parent_path(), left_to_destructor);
    }

    void write(const std::vector<Cell>& row) override {
        check_row(fields_, row);
        std::vector<Cell> cells = row;
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string* digits = std::get_if<std::string>(&row[i]);
            if (digits != nullptr && fields_[i].kind == Field::Kind::real) cells[i] = csv_number(*digits).value_or(NAN);
        }
        tree_->write(cells);
        ++rows_;
    }

    void store_record(const std::string& record) override { record_ = record; }

    void finish() override {
        if (!record_.empty()) tree_->store_record(sealed(record_, fmt::to_string(rows_)));
        tree_->finish();
        file_.write_content_of(content_);
        file_.commit();
    }

  private:
    PendingFile file_;
    std::vector<Field> fields_;
    std::optional<ScratchFolder> folder_;
    FileDescriptor content_;
    std::unique_ptr<TableWriter> tree_;
    std::uint64_t rows_ = 0;
    std::string record_;
};

}  // namespace

std::string_view name_of(TableFormat format) {
    constexpr std::array names{"CSV", "LHE", "HepMC3", "LHCO", "TTree", "RNTuple", "npy"};
    return names.at(static_cast<std::size_t>(format));
}

std::string_view name_of(Field::Kind kind) {
    constexpr std::array names{"real", "whole", "text"};
    return names.at(static_cast<std::size_t>(kind));
}

std::unique_ptr<TableReader> open_text_table(std::unique_ptr<LineReader> lines) {
    const std::string_view head = trimmed(lines->head());
    const std::string file = lines->path().string();
    if (head.empty())
        throw InputError("{}: the file is empty. Give a CSV, LHE, HepMC3, LHCO, NumPy or ROOT file.", file);
    if (head.starts_with("HepMC::")) return open_event_table(TableFormat::hepmc3, std::move(lines));
    if (head.starts_with("<?xml") || head.starts_with("<!--") || head.starts_with("<Les") ||
        head.find("\n<LesHouchesEvents") != std::string_view::npos)
        return open_event_table(TableFormat::lhe, std::move(lines));
    if (head.find('\0') != std::string_view::npos) {
        throw InputError(
            "{}: this is neither a ROOT file nor UTF-8 text. Give CSV, LHE, HepMC3 or LHCO as UTF-8: "
            "plain, gzip or zstd.",
            file);
    }
    if (head.starts_with('{') || head.starts_with("[{") || head.starts_with("[[") || head.starts_with("[\n"))
        throw InputError("{}: this is JSON. Give a CSV, LHE, HepMC3, LHCO or ROOT file.", file);
    return looks_like_lhco(head) ? open_lhco(std::move(lines)) : open_csv(std::move(lines));
}

std::unique_ptr<TableReader> open_table(const std::filesystem::path& path, const std::string& tree) {
    auto lines = std::make_unique<LineReader>(path);
    if (is_npy_file(*lines)) return open_npy(path);
    return is_root_file(*lines) ? root_module(path).open_table(path, tree) : open_text_table(std::move(lines));
}

std::unique_ptr<TableReader> TableSource::open(const std::string& tree) const {
    if (range || !files.empty()) return open_chain(*this, tree);
    return memory ? open_memory_table(memory, path) : open_table(path, tree);
}

bool TableSource::has_pipe() const {
    return !memory && std::ranges::any_of(paths(), [](const std::filesystem::path& file) {
        std::error_code absent;
        return !std::filesystem::is_regular_file(file, absent);
    });
}

std::optional<std::size_t> find_field(const TableReader& table, std::string_view name) {
    const std::vector<Field>& fields = table.fields();
    auto found = std::ranges::find(fields, name, &Field::name);
    if (found == fields.end()) {
        const auto is_alike = [wanted = lower_case(name)](const Field& f) { return lower_case(f.name) == wanted; };
        if (std::ranges::count_if(fields, is_alike) != 1) return std::nullopt;
        found = std::ranges::find_if(fields, is_alike);
    }
    return found - fields.begin();
}

std::size_t require_field(const TableReader& table, std::string_view name) {
    if (const std::optional<std::size_t> field = find_field(table, name)) return *field;
    std::vector<std::string> names;
    for (const Field& field : table.fields()) names.push_back(excerpt(field.name));
    const std::vector<std::string> nearest = nearest_words(name, names, 3);
    throw InputError("{}: there is no field '{}'. {}'hemera info' lists them all.", table.path().string(),
                     excerpt(name),
                     nearest.empty() ? "" : fmt::format("Did you mean '{}'? ", fmt::join(nearest, "' or '")));
}

void check_row(const std::vector<Field>& fields, const std::vector<Cell>& row) {
    if (row.size() != fields.size()) throw std::logic_error("a row does not have a cell for each field");
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (std::holds_alternative<std::monostate>(row[i])) continue;
        const double* number = std::get_if<double>(&row[i]);
        if (number == nullptr) continue;
        if (fields[i].kind == Field::Kind::text)
            throw std::logic_error("a cell is not of the kind of the field " + fields[i].name);
        if (fields[i].kind == Field::Kind::whole && !(*number == std::trunc(*number) && std::abs(*number) < 0x1p63))
            throw InputError("{} does not fit '{}', a field of 64-bit whole numbers. Check the input.", *number,
                             fields[i].name);
    }
}

std::unique_ptr<TableWriter> create_table(const std::filesystem::path& path, const std::string& tree,
                                          const std::vector<Field>& fields) {
    for (const Field& field : fields) {
        if (std::ranges::count(fields, field.name, &Field::name) > 1)
            throw InputError("{}: two columns would be named '{}'. Rename one.", path.string(), excerpt(field.name));
    }
    if (lower_case(path.extension().string()) != ".root") return create_csv(path, fields);
    if (is_stream(path))
        throw InputError("{}: a ROOT file cannot be written to a pipe or device. Name a file.", path.string());
    return std::make_unique<PendingTree>(path, tree, fields);
}

}  // namespace hemera
