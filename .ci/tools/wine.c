/* A bcryptprimitives.dll for wine 8, which has none. Every Go program loads it as it starts,
 * so it also mends the one other thing that Go needs, even in a binary built for release. */
#include <windows.h>
#include <string.h>

BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG size);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T size) {
	return SystemFunction036(buffer, size);
}

typedef LONG (NTAPI *SetInformation)(HANDLE, PVOID, PVOID, ULONG, ULONG);
static SetInformation wine_set_information;

/* os.RemoveAll falls back on the older way to delete if Windows says "not supported". Wine says "not implemented". */
static LONG NTAPI set_information(HANDLE file, PVOID io, PVOID information, ULONG size, ULONG class) {
	const LONG not_implemented = 0xC0000002, not_supported = 0xC00000BB;
	LONG status = wine_set_information(file, io, information, size, class);
	return status == not_implemented ? not_supported : status;
}

/* Points ntdll's export at set_information. Exports are 32-bit offsets, so this is linked just above ntdll. */
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID reserved) {
	BYTE *ntdll = (BYTE *)GetModuleHandleA("ntdll.dll");
	UINT_PTR offset = (BYTE *)set_information - ntdll;
	if (reason != DLL_PROCESS_ATTACH || offset > MAXDWORD) return TRUE;

	IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(ntdll + ((IMAGE_DOS_HEADER *)ntdll)->e_lfanew);
	IMAGE_EXPORT_DIRECTORY *exports = (IMAGE_EXPORT_DIRECTORY *)(ntdll + headers->OptionalHeader.DataDirectory[0].VirtualAddress);
	DWORD *names = (DWORD *)(ntdll + exports->AddressOfNames);
	WORD *ordinals = (WORD *)(ntdll + exports->AddressOfNameOrdinals);
	for (DWORD i = 0; i < exports->NumberOfNames; i++) {
		if (strcmp((char *)ntdll + names[i], "NtSetInformationFile") != 0) continue;
		DWORD *entry = (DWORD *)(ntdll + exports->AddressOfFunctions) + ordinals[i];
		DWORD protection;
		wine_set_information = (SetInformation)(ntdll + *entry);
		VirtualProtect(entry, sizeof *entry, PAGE_READWRITE, &protection);
		*entry = offset;
		VirtualProtect(entry, sizeof *entry, protection, &protection);
	}
	GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCSTR)set_information, &self);
	return TRUE;
}
