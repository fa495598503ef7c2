// SPDX-License-Identifier: GPL-2.0
/* Putting the model's devices on the emulator's buses. */
#include "bochs.h"
#include "bochs_symbol.h"

#define PCI_ADDRESS_PORT	0xcf8
#define PCI_DATA_PORT		0xcfc
#define PCI_LAST_PORT		0xcff
#define PCI_ENABLE		BIT(31)
#define ANY_SIZE		(1 | 2 | 4)

static void *devices;
static port_read_fn *stock_read;
static port_write_fn *stock_write;
static pci_access_fn *our_functions;

void bochs_claim_memory(u64 start, u64 size, memory_access_fn *read,
			memory_access_fn *write)
{
	bool (*claim)(void *self, memory_access_fn *read, memory_access_fn *write,
		      void *direct, u64 first, u64 last);

	claim = bochs_symbol("_ZN8BX_MEM_C22registerMemoryHandlersEPvPFbmjS0_S0_ES2_PFPhmjS0_Emm");
	if (!claim(NULL, read, write, NULL, start, start + size - 1))
		bochs_mismatch("free address range");
}

static bool offer(u32 port, u32 *value, u32 size, bool write)
{
	u32 address = stock_read(devices, PCI_ADDRESS_PORT, sizeof(address));

	return address & PCI_ENABLE &&
	       our_functions(FIELD(address, 23, 8),
			     (address & GENMASK(7, 2)) + port - PCI_DATA_PORT,
			     (u8 *)value, size, write);
}

static u32 pci_read(void *unused, u32 port, u32 size)
{
	u32 value = 0;

	return offer(port, &value, size, false) ? value : stock_read(devices, port, size);
}

static void pci_write(void *unused, u32 port, u32 value, u32 size)
{
	if (!offer(port, &value, size, true))
		stock_write(devices, port, value, size);
}

static void release_data_ports(const char *function, void *handler)
{
	bool (*release)(void *devices, void *self, void *handler, u32 first,
			u32 last, u8 sizes) = bochs_symbol(function);

	release(devices, devices, handler, PCI_DATA_PORT, PCI_LAST_PORT, ANY_SIZE);
}

void bochs_share_pci(pci_access_fn *access)
{
	our_functions = access;
	devices = bochs_symbol("bx_devices");
	stock_read = bochs_symbol("_ZN12bx_devices_c12read_handlerEPvjj");
	stock_write = bochs_symbol("_ZN12bx_devices_c13write_handlerEPvjjj");

	release_data_ports("_ZN12bx_devices_c32unregister_io_read_handler_rangeEPvPFjS0_jjEjjh",
			   stock_read);
	release_data_ports("_ZN12bx_devices_c33unregister_io_write_handler_rangeEPvPFvS0_jjjEjjh",
			   stock_write);
	bochs_claim_ports(PCI_DATA_PORT, PCI_LAST_PORT, pci_read, pci_write);
}
