// The beam search between two runs of the decoder step.
//
// Both kernels take one block for each row, and one thread for each beam and digit. A beam's
// state is copied as opaque words, so the same code serves every precision.
// NVRTC has no standard headers, so there are none here.

#define DIGITS 16
#define MAX_WIDTH 16
#define START 1
#define MASKED -1e4f
#define NEVER -1e30f
#define ALWAYS 1e30f

// Gives every beam the encoder's state. Only the first is live, or all would spell the same cell.
extern "C" __global__ void start_beams(
    const unsigned* first_hidden,  // (rows, words)
    unsigned* hidden,              // (rows, width, words)
    long long* codes,              // (rows, width)
    float* totals,                 // (rows, width)
    int words)
{
    const int width = blockDim.x / DIGITS, beam = threadIdx.x / DIGITS, digit = threadIdx.x % DIGITS;
    const int row = blockIdx.x, slot = row * width + beam;

    if (digit == 0) {
        codes[slot] = START;
        totals[slot] = beam == 0 ? 0.0f : NEVER;
    }
    for (int word = digit; word < words; word += DIGITS)
        hidden[slot * words + word] = first_hidden[row * words + word];
}

// Replaces the beams with their best continuations, best first. A tie goes to the lower index.
extern "C" __global__ void extend_beams(
    const float* logits,          // (rows, width, DIGITS)
    const unsigned* next_hidden,  // (rows, width, words)
    unsigned* hidden,             // (rows, width, words)
    long long* codes,             // (rows, width), updated in place
    float* totals,                // (rows, width), updated in place
    int words,
    int valid,                    // Bit d is set if this step may choose digit d.
    int kept)                     // The beams of lower rank stay in place, but are dead.
{
    __shared__ float masked[MAX_WIDTH * DIGITS];
    __shared__ float keys[MAX_WIDTH * DIGITS];
    __shared__ int parents[MAX_WIDTH];

    const int me = threadIdx.x, candidates = blockDim.x;
    const int width = candidates / DIGITS, beam = me / DIGITS, digit = me % DIGITS;
    const int first = blockIdx.x * width, slot = first + beam;

    // Every thread reads its beam before the first barrier, and none writes before the second.
    const long long code = codes[slot] * DIGITS + digit;
    const float total = totals[slot];
    masked[me] = logits[slot * DIGITS + digit] + ((valid >> digit) & 1 ? 0.0f : MASKED);
    __syncthreads();

    const float* siblings = masked + beam * DIGITS;
    float peak = siblings[0], sum = 0.0f;
    for (int other = 1; other < DIGITS; ++other) peak = fmaxf(peak, siblings[other]);
    for (int other = 0; other < DIGITS; ++other) sum += expf(siblings[other] - peak);
    const float score = total + (masked[me] - peak - logf(sum));
    // A NaN has no rank of its own. It goes first, where the host is sure to see it.
    const float key = score == score ? score : ALWAYS;
    keys[me] = key;
    __syncthreads();

    int rank = 0;
    for (int other = 0; other < candidates; ++other)
        rank += keys[other] > key || (keys[other] == key && other < me);
    if (rank < width) {
        codes[first + rank] = code;
        totals[first + rank] = rank < kept ? score : NEVER;
        parents[rank] = first + beam;
    }
    __syncthreads();

    for (int word = digit; word < words; word += DIGITS)
        hidden[slot * words + word] = next_hidden[parents[beam] * words + word];
}
