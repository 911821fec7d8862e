// SPDX-License-Identifier: GPL-2.0
/* Reading the file that is to be probed. */
#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "util/build-id.h"
#include "util/strbuf.h"
#include "snapshot/base/array.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/elf/executable.h"
#include "snapshot/elf/gopclntab.h"
#include "snapshot/elf/libelf.h"

/* libdwfl checks the build id or the checksum of what it finds. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word crc, char **found)
{
	int fd = dwfl_standard_find_debuginfo(module, user, name, base, file, link, crc, found);
	char text[SBUILD_ID_SIZE], dir[PATH_MAX], path[PATH_MAX];
	const unsigned char *bits;
	struct build_id id;
	GElf_Addr addr;
	int len;

	len = dwfl_module_build_id(module, &bits, &addr);
	if (fd >= 0 || len <= 0 || len > BUILD_ID_SIZE)
		return fd;

	build_id__init(&id, bits, len);
	build_id__snprintf(&id, text, sizeof(text));
	if (!build_id_cache__linkname(text, dir, sizeof(dir)))
		return -1;

	scnprintf(path, sizeof(path), "%s/debug", dir);
	if (access(path, R_OK))
		scnprintf(path, sizeof(path), "%s/elf", dir);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/*
 * As in the rest of perf record, nothing is fetched from the network unasked. perf record ensures
 * that only after parsing the options, which is before any thread starts.
 */
static char *hide_servers(void)
{
	const char *urls = getpid() == syscall(SYS_gettid) ? getenv("DEBUGINFOD_URLS") : NULL;
	char *saved = urls ? strdup(urls) : NULL;

	if (saved)
		unsetenv("DEBUGINFOD_URLS");
	return saved;
}

static void restore_servers(char *saved)
{
	if (saved)
		setenv("DEBUGINFOD_URLS", saved, 1);
	free(saved);
}

static int count_symbols(Dwfl_Module *module)
{
	char *servers = hide_servers();
	int nr = dwfl_module_getsymtab(module);

	restore_servers(servers);
	return nr;
}

Dwarf *snapshot_executable__dwarf(struct snapshot_executable *exe, Dwarf_Addr *bias)
{
	char *servers = hide_servers();
	Dwarf *dwarf = dwfl_module_getdwarf(exe->module, bias);

	restore_servers(servers);
	return dwarf;
}

static int by_address(const void *a, const void *b)
{
	const struct snapshot_function *x = a, *y = b;

	if (x->start != y->start)
		return x->start < y->start ? -1 : 1;
	return (x->end > y->end) - (x->end < y->end);
}

static struct snapshot_function *sorted(struct strbuf *list, size_t *nr)
{
	*nr = list->len / sizeof(struct snapshot_function);
	qsort(list->buf, *nr, sizeof(struct snapshot_function), by_address);
	return (void *)strbuf_detach(list, NULL);
}

/* Each "$d" lasts until the next mapping symbol, or its section's end. */
static void keep_data(struct snapshot_executable *exe, struct strbuf *marks)
{
	size_t nr;

	exe->data = sorted(marks, &nr);
	for (size_t i = 0; i < nr; i++) {
		struct snapshot_function range = exe->data[i];

		if (i + 1 < nr)
			range.end = min(range.end, exe->data[i + 1].start);
		if (range.name[1] == 'd' && range.end > range.start)
			exe->data[exe->nr_data++] = range;
	}
}

static int add_mapping_symbol(struct strbuf *marks, Elf *elf, GElf_Word section, u64 addr,
			      const char *name)
{
	struct snapshot_function mark = { addr, .name = name };
	GElf_Shdr shdr;

	if (!strchr("dx", name[1] ?: '?') || (name[2] && name[2] != '.') ||
	    !gelf_getshdr(elf_getscn(elf, section), &shdr) || !(shdr.sh_flags & SHF_EXECINSTR))
		return 0;

	mark.end = shdr.sh_addr + shdr.sh_size;
	return strbuf_add(marks, &mark, sizeof(mark));
}

/* The largest programs have a quarter of this. */
#define GO_NAMES_MAX	(128 << 20)

struct go_reader {
	struct snapshot_executable *exe;
	struct snapshot_elf elf;
	struct strbuf list;	/* the names are offsets in the file's go_names */
};

/* Assembly gets the suffix that its symbol would have. */
static int add_go_function(void *arg, const struct snapshot_go_function *function)
{
	struct go_reader *reader = arg;
	struct snapshot_executable *exe = reader->exe;
	const struct snapshot_function symbol = {
		function->start, function->end, .name = (const char *)exe->go_names.len,
	};
	const char *suffix;
	char name[1024];

	exe->go_start = exe->go_start ?: function->start;
	exe->go_end = function->end;
	if (exe->go_names.len > GO_NAMES_MAX)
		return -EFBIG;
	if (!snapshot_image__read_text(reader->elf.image, name, sizeof(name), function->name, 0))
		return 0;

	suffix = snapshot_gopclntab__is_assembly(&reader->elf, function) ? ".abi0" : "";
	return strbuf_addf(&exe->go_names, "%s%s%c", name, suffix, 0) ?:
	       strbuf_add(&reader->list, &symbol, sizeof(symbol));
}

static int read_go_functions(struct snapshot_executable *exe, struct strbuf *list)
{
	const struct snapshot_image image = snapshot_image__of_file(exe->fd);
	struct go_reader reader = { exe, .list = STRBUF_INIT };
	struct snapshot_function *symbol;
	int err = 0;

	if (!snapshot_elf__open(&reader.elf, &image))
		err = snapshot_gopclntab__for_each(&reader.elf, add_go_function, &reader);
	snapshot_array__for_each(&reader.list, symbol)
		symbol->name = exe->go_names.buf + (size_t)symbol->name;
	if (!err && reader.list.len)
		err = strbuf_add(list, reader.list.buf, reader.list.len);
	strbuf_release(&reader.list);
	snapshot_elf__close(&reader.elf);
	return err;
}

static int read_symbols(struct snapshot_executable *exe)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file };
	char path[PATH_MAX] = "";
	struct strbuf list = STRBUF_INIT, marks = STRBUF_INIT;
	bool has_go_names = false;
	Dwfl_Module *module;
	int fd, err = 0;

	/* A debug file is looked for beside the real one. */
	if (readlink(snapshot_fd_path(exe->fd).s, path, sizeof(path) - 1) < 0)
		return -errno;

	exe->dwfl = dwfl_begin(&callbacks);
	/* libdwfl takes over the descriptor that it is given, so it gets a duplicate. */
	fd = exe->dwfl ? fcntl(exe->fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (fd < 0)
		return -ENOMEM;

	module = dwfl_report_elf(exe->dwfl, path, path, fd, 0, /*add_p_vaddr=*/true);
	if (!module) {
		close(fd);
		return -ENOEXEC;
	}
	dwfl_report_end(exe->dwfl, NULL, NULL);
	exe->module = module;

	for (int i = 1, nr = count_symbols(module); !err && i < nr; i++) {
		struct snapshot_function symbol = { };
		GElf_Word section;
		GElf_Addr addr;
		GElf_Sym sym;
		Elf *elf;

		symbol.name = dwfl_module_getsym_info(module, i, &sym, &addr, &section, &elf, NULL);
		if (symbol.name && *symbol.name == '$' && exe->ehdr.e_machine == EM_AARCH64)
			err = add_mapping_symbol(&marks, elf, section, addr, symbol.name);
		if (!symbol.name || section == SHN_UNDEF || GELF_ST_TYPE(sym.st_info) != STT_FUNC)
			continue;

		/* The lowest bit marks Thumb code. */
		symbol.start = exe->ehdr.e_machine == EM_ARM ? addr & ~1ULL : addr;
		symbol.end = symbol.start + sym.st_size;
		err = strbuf_add(&list, &symbol, sizeof(symbol));
		has_go_names |= !strcmp(symbol.name, "runtime.main");
	}
	if (!err && !has_go_names)
		err = read_go_functions(exe, &list);
	keep_data(exe, &marks);
	exe->symbols = sorted(&list, &exe->nr_symbols);
	return err;
}

Elf_Data *snapshot_executable__section(const struct snapshot_executable *exe, const char *name,
				       GElf_Shdr *shdr)
{
	Elf_Scn *section = snapshot_libelf__section(exe->elf, name, shdr);

	return section && shdr->sh_type != SHT_NOBITS ? elf_getdata(section, NULL) : NULL;
}

/* Compilers use one encoding for an FDE's range. Its code is the last of the CIE's data. */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	const char *letter = strchr(cie->augmentation, 'R');

	return letter && !strpbrk(letter, "PL") && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
	       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

/* The unwind tables give the bounds of the functions that have lost their symbols. */
static int read_fdes(struct snapshot_executable *exe)
{
	struct strbuf list = STRBUF_INIT;
	Dwarf_CFI_Entry entry, cie;
	Dwarf_Off at = 0, next, unused;
	Elf_Data *data;
	GElf_Shdr shdr;
	int err = 0;

	data = snapshot_executable__section(exe, ".eh_frame", &shdr);
	for (; data && !err && !dwarf_next_cfi(exe->ehdr.e_ident, data, true, at, &next, &entry);
	     at = next) {
		struct snapshot_function fde = { };
		const u8 *body = entry.fde.start;

		/* It has its start and its size, and then the size and address of its handlers. */
		if (dwarf_cfi_cie_p(&entry) || entry.fde.end - body < 9 ||
		    dwarf_next_cfi(exe->ehdr.e_ident, data, true, entry.fde.CIE_pointer, &unused,
				   &cie) || !dwarf_cfi_cie_p(&cie) || !has_usual_encoding(&cie.cie))
			continue;

		fde.start = shdr.sh_addr + (body - (u8 *)data->d_buf);
		fde.start += (s32)get_unaligned_le32(body);
		fde.end = fde.start + get_unaligned_le32(body + 4);
		fde.has_handlers = body[8];
		if (fde.end > fde.start)
			err = strbuf_add(&list, &fde, sizeof(fde));
	}
	exe->fdes = sorted(&list, &exe->nr_fdes);
	exe->cfi = dwarf_getcfi_elf(exe->elf);
	return err;
}

static void find_go(struct snapshot_executable *exe)
{
	const struct snapshot_function *start = snapshot_executable__symbol(exe, "runtime.text");
	const struct snapshot_function *end = snapshot_executable__symbol(exe, "runtime.etext");

	if (start && end) {
		exe->go_start = start->start;
		exe->go_end = end->start;
	}
	/* Assembly has had this suffix for as long as the rest has passed things in registers. */
	exe->go_registers = snapshot_executable__symbol(exe, "runtime.gogo.abi0");
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_headers(struct snapshot_executable *exe)
{
	bool has_code = false;
	struct stat st;
	u64 size;

	if (fstat(exe->fd, &st) || !S_ISREG(st.st_mode))
		return "it is not a regular file";

	exe->elf = snapshot_libelf__open(exe->fd, &exe->ehdr);
	if (!exe->elf)
		return "it is not an ELF file; for a script, name its interpreter";
	if (exe->ehdr.e_type != ET_EXEC && exe->ehdr.e_type != ET_DYN)
		return "it is not linked; name the program or library that runs";

	if (!elf_getphdrnum(exe->elf, &exe->nr_phdrs))
		exe->phdrs = calloc(exe->nr_phdrs + 1, sizeof(*exe->phdrs));
	for (size_t i = 0; exe->phdrs && i < exe->nr_phdrs; i++) {
		GElf_Phdr *phdr = &exe->phdrs[i];

		if (!gelf_getphdr(exe->elf, i, phdr) ||
		    (phdr->p_filesz && (phdr->p_offset > (u64)st.st_size ||
					phdr->p_filesz > st.st_size - phdr->p_offset)))
			break;
		has_code |= phdr->p_type == PT_LOAD &&
			    snapshot_executable__bytes(exe, phdr->p_vaddr, PF_X, &size);
		if (i == exe->nr_phdrs - 1 && has_code)
			return NULL;
	}
	return "it has no code, as in a debug file or a truncated one; name the file that runs";
}

int snapshot_executable__open(struct snapshot_executable *exe, const char *path, const char **why)
{
	int err;

	/* O_NONBLOCK keeps a FIFO from blocking the open; read_headers() then refuses it. */
	*exe = (struct snapshot_executable){ .fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) };
	*why = exe->fd < 0 ? strerror(errno) : read_headers(exe);
	if (*why)
		return -ENOEXEC;

	err = read_symbols(exe) ?: read_fdes(exe);
	if (err)
		*why = strerror(-err);
	else
		find_go(exe);
	return err;
}

void snapshot_executable__close(struct snapshot_executable *exe)
{
	free(exe->symbols);
	free(exe->fdes);
	free(exe->data);
	strbuf_release(&exe->go_names);
	free(exe->phdrs);
	if (exe->cfi)
		dwarf_cfi_end(exe->cfi);
	dwfl_end(exe->dwfl);
	elf_end(exe->elf);
	if (exe->fd >= 0)
		close(exe->fd);
}

const GElf_Phdr *snapshot_executable__segment(const struct snapshot_executable *exe, u64 addr,
					      u32 flags)
{
	for (const GElf_Phdr *phdr = exe->phdrs; phdr < exe->phdrs + exe->nr_phdrs; phdr++) {
		if (phdr->p_type == PT_LOAD && (phdr->p_flags & flags) == flags &&
		    addr - phdr->p_vaddr < phdr->p_filesz)
			return phdr;
	}
	return NULL;
}

const u8 *snapshot_executable__bytes(const struct snapshot_executable *exe, u64 addr, u32 flags,
				     u64 *size)
{
	const GElf_Phdr *phdr = snapshot_executable__segment(exe, addr, flags);

	if (!phdr)
		return NULL;

	*size = phdr->p_filesz - (addr - phdr->p_vaddr);
	return (u8 *)elf_rawfile(exe->elf, NULL) + phdr->p_offset + (addr - phdr->p_vaddr);
}

u64 snapshot_executable__offset(const struct snapshot_executable *exe, u64 addr)
{
	const GElf_Phdr *phdr = snapshot_executable__segment(exe, addr, PF_X);

	return phdr->p_offset + (addr - phdr->p_vaddr);
}

/* Functions can nest, and labels have no size, so look a little further than the nearest. */
static const struct snapshot_function *covering(const struct snapshot_function *functions,
						size_t nr, u64 addr)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (functions[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i && i + 16 > low; i--) {
		if (addr < functions[i - 1].end)
			return &functions[i - 1];
	}
	return NULL;
}

bool snapshot_executable__is_data(const struct snapshot_executable *exe, u64 addr)
{
	return covering(exe->data, exe->nr_data, addr);
}

bool snapshot_executable__function_at(const struct snapshot_executable *exe, u64 addr,
				      struct snapshot_function *function)
{
	const struct snapshot_function *symbol = covering(exe->symbols, exe->nr_symbols, addr);
	const struct snapshot_function *fde = covering(exe->fdes, exe->nr_fdes, addr);

	if (!symbol && !fde)
		return false;

	*function = *(symbol ?: fde);
	/* An FDE that read_fdes() could not decode is assumed to have handlers. */
	function->has_handlers = fde ? fde->has_handlers :
				       snapshot_executable__frame(exe, addr).known;
	return true;
}

/* "name" is also "name@@VERSION". */
static bool is_called(const char *symbol, const char *name)
{
	size_t len = strlen(name);

	return !strncmp(symbol, name, len) && (!symbol[len] || strstarts(symbol + len, "@@"));
}

const struct snapshot_function *snapshot_executable__symbol(const struct snapshot_executable *exe,
							    const char *name)
{
	for (size_t i = 0; i < exe->nr_symbols; i++) {
		if (is_called(exe->symbols[i].name, name))
			return &exe->symbols[i];
	}
	return NULL;
}

bool snapshot_executable__variable(const struct snapshot_executable *exe, const char *name,
				   size_t len, u64 *addr)
{
	bool found = false;

	for (int i = 1, nr = count_symbols(exe->module); i < nr; i++) {
		GElf_Word section;
		GElf_Addr value;
		GElf_Sym sym;
		const char *own = dwfl_module_getsym_info(exe->module, i, &sym, &value, &section,
							  NULL, NULL);

		if (!own || section == SHN_UNDEF || GELF_ST_TYPE(sym.st_info) == STT_TLS ||
		    strncmp(own, name, len) || (own[len] && own[len] != '@'))
			continue;
		if (found && value != *addr)
			return false;

		found = true;
		*addr = value;
	}
	return found;
}

/* Where the name of something that the compiler split off a function says so; or NULL. */
static const char *piece_suffix(const char *name)
{
	const char *cold = strstr(name, ".cold");

	return cold && (!cold[5] || cold[5] == '.') ? cold : strstr(name, ".part.");
}

bool snapshot_function__is_piece_of(const struct snapshot_function *piece, const char *name)
{
	size_t len = name ? strcspn(name, "@") : 0;

	return len && piece->name && !strncmp(piece->name, name, len) &&
	       piece_suffix(piece->name + len) == piece->name + len;
}

struct snapshot_frame snapshot_executable__frame(const struct snapshot_executable *exe, u64 addr)
{
	struct snapshot_frame result = { };
	Dwarf_Frame *frame;
	Dwarf_Op *ops;
	size_t nr;

	if (!exe->cfi || dwarf_cfi_addrframe(exe->cfi, addr, &frame))
		return result;

	result.known = !dwarf_frame_cfa(frame, &ops, &nr) && nr;
	if (result.known && nr == 1 && ops->atom == DW_OP_bregx) {
		result.reg = ops->number;
		result.offset = ops->number2;
	}
	free(frame);
	return result;
}
