"""What the word2vec kernels compute, in plain NumPy and float64, with the same random draws."""

from collections import Counter
from itertools import count, pairwise, repeat

import numpy as np
from scipy.special import expit, log_expit, log_softmax

MASK = 2**64 - 1
GROUP, TILE, MAX_CONTEXTS, MAX_REDRAWS, MAX_TOP_STEP = 16, 5, 10, 64, 4
MAX_PAIR_GRADIENT, MAX_NODE_GRADIENT, MAX_SCORE_CHANGE = 0.1, 0.25, 6
MAX_BATCH_RATE, MAX_REPEATED_RATE = 0.5, 0.1


def draw(key, position):
    z = (key + (position + 1) * 0x9E3779B97F4A7C15) & MASK
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
    z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
    return z ^ z >> 31


def below(bits, n):
    return (bits >> 32) * int(n) >> 32


def draw_noise(noise, partition, bits):
    first, last = noise.bounds[partition : partition + 2]
    threshold, word, other = noise.cells[first + below(bits, last - first)]
    return int(word if bits & 0xFFFFFFFF < threshold else other)


def private_negatives(plan, target, key):
    words = (draw_noise(plan.noise, 0, draw(key, i)) for i in count())
    found = [
        next(
            (word for _, word in zip(range(MAX_REDRAWS), words, strict=False) if word != target), -1
        )
        for _ in range(plan.params.negative)
    ]
    return [word for word in found if word >= 0]


def pieces(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def cuts(start, stop, n):
    return pairwise(start + (stop - start) * i // n for i in range(n + 1))


class Twin:
    """Trains one round on copies of the embeddings."""

    def __init__(self, plan, inputs, outputs, this, window_key, noise_key, first_rate, last_rate):
        self.plan, self.this, self.tokens = plan, this, this.tokens.tolist()
        self.inputs, self.outputs = inputs.astype(float), outputs.astype(float)
        self.window_key, self.noise_key = window_key, noise_key
        self.rate_at = lambda done: first_rate + (last_rate - first_rate) * done
        self.loss, self.n_pairs = 0.0, 0
        self.clipped = set()  # the limits that were reached
        if plan.n_partitions == 1:
            self.in_order()
        elif not plan.span:
            self.in_blocks()
        else:
            n_batches = -((this.start - this.stop) // (plan.span * plan.n_partitions))
            spans = list(cuts(this.start, this.stop, n_batches * plan.n_partitions))
            for i in range(n_batches):
                self.batch(i, spans[i::n_batches], self.rate_at((i + 0.5) / n_batches))

    def clip(self, name, scale):
        if np.min(scale) < 1:
            self.clipped.add(name)
        return np.minimum(1, scale)

    def context(self, centre):
        if self.this.is_margin is not None and self.this.is_margin[centre]:
            return []
        reach, tokens = self.plan.params.window, self.tokens
        if self.plan.params.shrink_window:
            reach = 1 + below(draw(self.window_key, self.this.position + centre), reach)
        near = range(max(0, centre - reach), min(len(tokens), centre + reach + 1))
        return [
            i for i in near if i != centre and -1 not in tokens[min(i, centre) : max(i, centre) + 1]
        ]

    def path(self, word):
        steps = self.plan.paths.steps[slice(*self.plan.paths.bounds[word : word + 2])]
        return steps >> 1, 1 - 2 * (steps & 1)

    def logistic_gradients(self, scores, signs, weights=1):
        self.loss -= np.sum(weights * log_expit(signs * scores))
        return weights * signs * expit(-signs * scores)

    @staticmethod
    def sgd_update(vector, embeddings, rows, gradients):
        delta = np.zeros_like(vector)
        for row, gradient in zip(rows, gradients, strict=True):
            delta += gradient * embeddings[row]
            embeddings[row] += gradient * vector
        vector += delta

    def update_pair(self, vector, target, rate, key):
        if self.plan.noise:
            rows = [target, *private_negatives(self.plan, target, key)]
            gradients = self.logistic_gradients(
                self.outputs[rows] @ vector, np.where(np.equal(rows, target), 1, -1)
            )
        elif self.plan.paths:
            rows, signs = self.path(target)
            gradients = self.logistic_gradients(self.outputs[rows] @ vector, signs)
        else:
            rows, log_probabilities = (
                np.arange(len(self.outputs)),
                log_softmax(self.outputs @ vector),
            )
            self.loss -= log_probabilities[target]
            gradients = (rows == target) - np.exp(log_probabilities)
        self.sgd_update(vector, self.outputs, rows, rate * gradients)
        self.n_pairs += 1

    def in_order(self):
        this, tokens = self.this, self.tokens
        for centre in range(this.start, this.stop):
            rate = self.rate_at((centre - this.start) / (this.stop - this.start))
            key, context = draw(self.noise_key, this.position + centre), self.context(centre)
            if self.plan.params.architecture == "skipgram":
                for i in context:
                    vector = self.inputs[tokens[centre]]
                    self.update_pair(vector, tokens[i], rate, draw(key, i - centre))
            elif context:
                words = [tokens[i] for i in context]
                mean = self.inputs[words].mean(axis=0)
                trained = mean.copy()
                self.update_pair(trained, tokens[centre], rate, key)
                np.add.at(self.inputs, words, (trained - mean) / len(words))

    def update_path(self, h, target, rate, top):
        """Train a path on the rows of `h`, and give their gradients. `top` sums the top nodes'."""
        nodes, signs = self.path(target)
        gradients = rate * self.logistic_gradients(h @ self.outputs[nodes].T, signs)
        limit = max(rate, MAX_NODE_GRADIENT)
        gradients *= self.clip("nodes", limit / np.maximum(limit, np.abs(gradients).sum(axis=0)))
        deltas, is_free = np.zeros_like(h), np.array([node not in top for node in nodes])
        for vector, row, delta in zip(h, gradients, deltas, strict=True):
            delta += row @ self.outputs[nodes]
            self.outputs[nodes] += np.outer(row * is_free, vector)
        for node, gradient in zip(nodes[~is_free], gradients[0, ~is_free], strict=True):
            top[node] += len(h) * np.append(gradient * h[0], h[0] @ h[0])
        self.n_pairs += len(h)
        return deltas

    def update_group(self, vectors, results, pairs, negatives, scales, with_targets, rate, weight):
        (input_rows, targets), outputs = np.transpose(pairs), self.outputs
        h = vectors[input_rows]
        own = rate * self.logistic_gradients(np.sum(h * outputs[targets], axis=1), 1, with_targets)
        masks = weight * (targets[:, None] != negatives)
        shared = rate * self.logistic_gradients(h @ outputs[negatives].T, -1, masks)
        limit = max(rate, MAX_PAIR_GRADIENT)
        for name, words, sizes in [
            ("inputs", input_rows, np.maximum(own, -shared.min(axis=1))),
            ("targets", targets, own),
        ]:
            sums = (words[:, None] == words) @ sizes
            np.minimum(scales, self.clip(name, limit / np.maximum(limit, sums)), out=scales)
        own, shared = scales * own, scales[:, None] * shared
        deltas, undo = np.zeros_like(h), []
        for word, gradients in zip(negatives, shared.T, strict=True):
            deltas += np.outer(gradients, outputs[word])
            update, summed = gradients @ h, -gradients.sum()
            if TILE * (update @ update) > MAX_SCORE_CHANGE * summed:
                scale = max(MAX_SCORE_CHANGE * summed / (update @ update), rate / summed)
                undo.append((word, outputs[word].copy(), scale / negatives.count(word)))
            outputs[word] += update
        for word, before, scale in reversed(undo):
            outputs[word] = before + self.clip("negatives", scale) * (outputs[word] - before)
        for (input_row, target), gradient, delta in zip(pairs, own, deltas, strict=True):
            delta += gradient * outputs[target]
            outputs[target] += gradient * vectors[input_row]
            results[input_row] += delta

    def update_block(self, vectors, results, pairs, partition, rate, key):
        """Train pairs on shared negatives, and add the gradients of `vectors` to `results`."""
        self.n_pairs += len(pairs)
        noise = self.plan.noise
        words = (draw_noise(noise, partition, draw(key, i)) for i in count())
        n_groups = -(-len(pairs) // GROUP)
        for group in (pairs[i::n_groups] for i in range(n_groups)):
            negatives, scales = (
                [next(words) for _ in range(self.plan.params.negative)],
                np.ones(len(group)),
            )
            for i, tile in enumerate(pieces(negatives, TILE)):
                self.update_group(
                    vectors, results, group, tile, scales, i == 0, rate, noise.weights[partition]
                )

    def in_blocks(self):
        plan, this, tokens, n = self.plan, self.this, self.tokens, self.plan.n_partitions
        blocks = [[[] for _ in range(n)] for _ in range(n)]
        for centre in range(this.start, this.stop):
            for i in self.context(centre):
                pair = tokens[centre], tokens[i]
                blocks[plan.input_partition[pair[0]]][plan.output_partition[pair[1]]].append(pair)
        key = draw(self.noise_key, this.position + this.start)
        for diagonal, partition in np.ndindex(n, n):
            column, rate = partition ^ diagonal ^ key % n, self.rate_at((diagonal + 0.5) / n)
            pairs = blocks[partition][column]
            block_key = draw(key, partition * n + column)
            self.update_block(self.inputs, self.inputs, pairs, column, rate, block_key)

    def batch(self, number, spans, rate):
        plan, tokens, size = self.plan, self.tokens, self.inputs.shape[1]
        contexts = {c: [tokens[i] for i in self.context(c)] for span in spans for c in range(*span)}
        centres = [centre for centre, words in contexts.items() if words]
        means, gradients = np.zeros((2, len(tokens), size))
        for centre in centres:
            means[centre] = self.inputs[contexts[centre]].mean(axis=0)
        top = {node: np.zeros(size + 1) for node in (plan.top.nodes if plan.top else [])}
        round_key = draw(self.noise_key, self.this.position + self.this.start)
        updates = []  # Each is a word, its weight and its gradient.
        for partition in range(plan.n_partitions):
            key = draw(round_key, number * plan.n_partitions + partition)
            pairs = [
                (c, tokens[c]) for c in centres if plan.output_partition[tokens[c]] == partition
            ]
            if plan.noise:
                self.update_block(means, gradients, pairs, partition, rate, key)
            for centre, target in pairs:
                words = contexts[centre]
                if plan.params.architecture == "skipgram":
                    for piece in pieces(words, MAX_CONTEXTS):
                        chosen = below(draw(key, centre), len(piece))
                        piece[0], piece[chosen] = piece[chosen], piece[0]
                        deltas = self.update_path(self.inputs[piece], target, rate, top)
                        updates += zip(piece, repeat(1), deltas)
                    continue
                if plan.paths:
                    gradients[centre] = self.update_path(means[[centre]], target, rate, top)[0]
                updates += [(w, 1 / len(words), gradients[centre] / len(words)) for w in words]
        for node, sums in top.items():
            scale = MAX_TOP_STEP / max(MAX_TOP_STEP, rate * sums[-1])
            self.outputs[node] += self.clip("top", scale) * sums[:-1]
        weights = Counter()
        for word, weight, _ in updates:
            weights[word] += weight
        limit = MAX_BATCH_RATE
        if plan.params.architecture == "skipgram":
            limit = min(limit, max(MAX_REPEATED_RATE, rate * 2 * plan.reach))
        for word, _, gradient in updates:
            scale = max(rate, limit) / (rate * weights[word])
            self.inputs[word] += self.clip("contexts", scale) * gradient
