// Writes HDF5 files through the library's C interface.
#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <hdf5.h>

#include "io/events/hdf5_module.hpp"

namespace hemera {

namespace {

/// Holds one reference to any object of the library.
class Handle {
  public:
    explicit Handle(hid_t id) : id_(id) {}
    ~Handle() { close(); }
    Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
    Handle& operator=(Handle&&) = delete;

    hid_t id() const { return id_; }
    /// The result is negative after a failure.
    int close() { return id_ < 0 ? 0 : H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)); }

  private:
    hid_t id_;
};

class LibraryFile : public Hdf5File {
  public:
    LibraryFile(const char* path, std::string name_in_messages)
        : name_(std::move(name_in_messages)), file_(create(path)) {}

    void add_integers(const std::string& name, std::span<const int> values) override {
        add_whole(name, H5T_NATIVE_INT, space_of(std::array{hsize_t{values.size()}}), values.data());
    }

    void add_numbers(const std::string& name, std::span<const double> values) override {
        add_whole(name, H5T_NATIVE_DOUBLE, space_of(std::array{hsize_t{values.size()}}), values.data());
    }

    void add_text(const std::string& name, const std::string& text) override {
        const std::array letters{text.c_str()};
        add_whole(name, text_type().id(), own(H5Screate(H5S_SCALAR)), static_cast<const void*>(letters.data()));
    }

    void add_table(const std::string& name, std::size_t columns) override {
        // A chunk of 256 kB fits into the library's cache, so that it is written once, when it is full.
        constexpr std::size_t numbers_per_chunk = 1 << 15;
        const Shape chunk{std::max<std::size_t>(1, numbers_per_chunk / columns), columns};
        const Shape empty{0, columns};
        const Shape largest{H5S_UNLIMITED, columns};
        const Handle properties = without_times(H5P_DATASET_CREATE);
        check(H5Pset_chunk(properties.id(), 2, chunk.data()));
        const Handle space = own(H5Screate_simple(2, empty.data(), largest.data()));
        tables_.emplace(name, Table{add_dataset(name, H5T_NATIVE_DOUBLE, space, properties), empty});
    }

    void append_rows(const std::string& name, std::span<const std::byte> rows) override {
        const Table& table = tables_.at(name);
        const Shape start{table.shape[0], 0};
        const Shape added{rows.size() / sizeof(double) / table.shape[1], table.shape[1]};
        pad_table(name, start[0] + added[0]);
        const Handle place = space_of(table.shape);
        check(H5Sselect_hyperslab(place.id(), H5S_SELECT_SET, start.data(), nullptr, added.data(), nullptr));
        check(H5Dwrite(table.dataset.id(), H5T_NATIVE_DOUBLE, space_of(added).id(), place.id(), H5P_DEFAULT,
                       rows.data()));
    }

    void pad_table(const std::string& name, std::size_t total_rows) override {
        Table& table = tables_.at(name);
        table.shape[0] = total_rows;
        check(H5Dset_extent(table.dataset.id(), table.shape.data()));
    }

    void add_attribute(const std::string& dataset, const std::string& name, const std::string& text) override {
        add_texts(dataset, name, own(H5Screate(H5S_SCALAR)), {text});
    }

    void add_list_attribute(const std::string& dataset, const std::string& name,
                            const std::vector<std::string>& texts) override {
        add_texts(dataset, name, space_of(std::array{hsize_t{texts.size()}}), texts);
    }

    void close() override {
        for (auto& [name, table] : tables_) check(table.dataset.close());
        check(file_.close());
    }

  private:
    /// The numbers of rows and of columns.
    using Shape = std::array<hsize_t, 2>;
    struct Table {
        Handle dataset;
        Shape shape;
    };

    /// The library tells of a failure by a negative result. If a system call has failed, errno still has the cause.
    void check(hid_t result) const {
        const int cause = std::exchange(errno, 0);
        if (result >= 0) return;
        throw std::runtime_error(
            "writing " + name_ +
            " failed: " + (cause != 0 ? std::generic_category().message(cause) : "the HDF5 library gives no cause") +
            ". Check the room on the disk, the quota and the limit on a file's size (ulimit -f).");
    }

    Handle own(hid_t id) const {
        check(id);
        return Handle(id);
    }

    Handle without_times(hid_t property_class) const {
        Handle properties = own(H5Pcreate(property_class));
        check(H5Pset_obj_track_times(properties.id(), false));
        return properties;
    }

    Handle create(const char* path) const {
        const Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
        // The default driver refuses a link to a file that has no name. The file's owner holds its lock already.
        check(H5Pset_fapl_stdio(access.id()));
        check(H5Pset_file_locking(access.id(), false, true));
        return own(H5Fcreate(path, H5F_ACC_TRUNC, without_times(H5P_FILE_CREATE).id(), access.id()));
    }

    Handle space_of(std::span<const hsize_t> shape) const {
        return own(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    }

    Handle text_type() const {
        Handle type = own(H5Tcopy(H5T_C_S1));
        check(H5Tset_size(type.id(), H5T_VARIABLE));
        check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
        return type;
    }

    Handle add_dataset(const std::string& name, hid_t type, const Handle& space, const Handle& properties) const {
        return own(H5Dcreate2(file_.id(), name.c_str(), type, space.id(), H5P_DEFAULT, properties.id(), H5P_DEFAULT));
    }

    void add_whole(const std::string& name, hid_t type, const Handle& space, const void* values) const {
        const Handle dataset = add_dataset(name, type, space, without_times(H5P_DATASET_CREATE));
        check(H5Dwrite(dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    }

    void add_texts(const std::string& dataset, const std::string& name, const Handle& space,
                   const std::vector<std::string>& texts) const {
        std::vector<const char*> letters(texts.size());
        std::ranges::transform(texts, letters.begin(), [](const std::string& text) { return text.c_str(); });
        const Handle type = text_type();
        const Handle holder = own(H5Dopen2(file_.id(), dataset.c_str(), H5P_DEFAULT));
        const Handle attribute =
            own(H5Acreate2(holder.id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT));
        check(H5Awrite(attribute.id(), type.id(), static_cast<const void*>(letters.data())));
    }

    std::string name_;
    Handle file_;
    std::map<std::string, Table> tables_;
};

}  // namespace

extern "C" Hdf5File* hemera_create_hdf5(const char* path, const char* name_in_messages) {
    // At exit, the library would try again to close a file that a full disk has kept it from closing, and crash.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    return new LibraryFile(path, name_in_messages);
}

}  // namespace hemera
