#include "emulator/executor/fibre.h"

#include "emulator/executor/host_memory.h"

#include <sys/mman.h>

/* The guard is a whole page on any host. */
enum { GUARD_BYTES = 64 << 10, STACK_BYTES = 256 << 10, STAGGER_BYTES = 7 * 64 };

#ifdef EMU_OWN_SWITCH
/* It ends in a jump because the processor would predict a return to the fibre that called. */
__asm__(".pushsection .text\n"
        ".globl emu_swap_registers\n"
        ".hidden emu_swap_registers\n"
        ".type emu_swap_registers, @function\n"
        ".balign 32\n"
        "emu_swap_registers:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov (%rsi), %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    pop %rax\n"
        "    jmp *%rax\n"
        ".size emu_swap_registers, . - emu_swap_registers\n"
        ".popsection");

static void prepare_registers(emu_registers *registers, char *stack, size_t bytes, void (*entry)(void))
{
    struct first_frame {
        void *saved[6];
        void (*entry)(void);
        void *return_address;
    } *frame = (struct first_frame *)(stack + bytes) - 1;
    frame->entry = entry;
    *registers = frame;
}
#else
static void prepare_registers(emu_registers *registers, char *stack, size_t bytes, void (*entry)(void))
{
    getcontext(registers);
    registers->uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    makecontext(registers, entry, 0);
}
#endif

void emu_fibre_create(emu_fibre *fibre, int number, void (*entry)(void))
{
    char *mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
        emu_give_up("the host has no memory for a stack");
    char *stack = mapping + GUARD_BYTES;
    const size_t bytes = STACK_BYTES - (size_t)number * STAGGER_BYTES;
    *fibre = (emu_fibre){.mapping = mapping};
    prepare_registers(&fibre->registers, stack, bytes, entry);
    UNDER_ASAN(fibre->stack = stack; fibre->stack_bytes = bytes);
    UNDER_TSAN(fibre->identity = __tsan_create_fiber(0));
}

void emu_fibre_destroy(emu_fibre *fibre)
{
    UNDER_ASAN(__asan_unpoison_memory_region(fibre->stack, fibre->stack_bytes));
    UNDER_TSAN(__tsan_destroy_fiber(fibre->identity));
    munmap(fibre->mapping, GUARD_BYTES + STACK_BYTES);
}

void emu_fibre_adopt(emu_fibre *fibre)
{
    *fibre = (emu_fibre){0};
    UNDER_TSAN(fibre->identity = __tsan_get_current_fiber());
}
