"""What the word2vec kernels compute, in plain NumPy and float64, with the same random draws."""

from itertools import count, pairwise

import numpy as np
from scipy.special import expit, log_expit, log_softmax

MASK = 2**64 - 1
TILE, TREE_GROUP, MAX_REDRAWS = 5, 4, 64


def draw(key, position):
    z = (key + (position + 1) * 0x9E3779B97F4A7C15) & MASK
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
    z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
    return z ^ z >> 31


def below(bits, n):
    return (bits >> 32) * int(n) >> 32


def draw_noise(noise, part, bits):
    first, last = noise.bounds[part : part + 2]
    threshold, word, other = noise.cells[first + below(bits, last - first)]
    return int(word if bits & 0xFFFFFFFF < threshold else other)


def private_negatives(plan, target, key):
    words = (draw_noise(plan.noise, 0, draw(key, i)) for i in count())
    found = [
        next(
            (word for _, word in zip(range(MAX_REDRAWS), words, strict=False) if word != target), -1
        )
        for _ in range(plan.negative)
    ]
    return [word for word in found if word >= 0]


def pieces(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def cuts(start, stop, n):
    return pairwise(start + (stop - start) * i // n for i in range(n + 1))


class Twin:
    """Trains one round on copies of the tables."""

    def __init__(self, plan, inputs, outputs, this, window_key, noise_key, first_rate, last_rate):
        self.plan, self.this, self.tokens = plan, this, this.tokens.tolist()
        self.inputs, self.outputs = inputs.astype(float), outputs.astype(float)
        self.window_key, self.noise_key = window_key, noise_key
        self.rate_at = lambda done: first_rate + (last_rate - first_rate) * done
        self.loss, self.n_pairs = 0.0, 0
        if plan.n_parts == 1:
            self.in_order()
        elif plan.architecture == "skipgram":
            self.skipgram_in_blocks()
        else:
            n_batches = -((this.start - this.stop) // plan.batch_size)
            for i, (start, stop) in enumerate(cuts(this.start, this.stop, n_batches)):
                self.cbow_batch(start, stop, self.rate_at((i + 0.5) / n_batches))

    def context(self, centre):
        reach, tokens = self.plan.window, self.tokens
        if self.plan.shrink_window:
            reach = 1 + below(draw(self.window_key, self.this.position + centre), reach)
        near = range(max(0, centre - reach), min(len(tokens), centre + reach + 1))
        return [
            i for i in near if i != centre and -1 not in tokens[min(i, centre) : max(i, centre) + 1]
        ]

    def path(self, word):
        steps = self.plan.paths.steps[slice(*self.plan.paths.bounds[word : word + 2])]
        return steps >> 1, 1 - 2 * (steps & 1)

    def judge(self, scores, signs, weights=1):
        self.loss -= np.sum(weights * log_expit(signs * scores))
        return weights * signs * expit(-signs * scores)

    @staticmethod
    def correct(vector, table, rows, gradients):
        correction = np.zeros_like(vector)
        for row, gradient in zip(rows, gradients, strict=True):
            correction += gradient * table[row]
            table[row] += gradient * vector
        vector += correction

    def update_pair(self, vector, target, rate, key):
        if self.plan.noise:
            rows = [target, *private_negatives(self.plan, target, key)]
            gradients = self.judge(
                self.outputs[rows] @ vector, np.where(np.equal(rows, target), 1, -1)
            )
        elif self.plan.paths:
            rows, signs = self.path(target)
            gradients = self.judge(self.outputs[rows] @ vector, signs)
        else:
            rows, log_chances = np.arange(len(self.outputs)), log_softmax(self.outputs @ vector)
            self.loss -= log_chances[target]
            gradients = (rows == target) - np.exp(log_chances)
        self.correct(vector, self.outputs, rows, rate * gradients)
        self.n_pairs += 1

    def in_order(self):
        this, tokens = self.this, self.tokens
        for centre in range(this.start, this.stop):
            rate = self.rate_at((centre - this.start) / (this.stop - this.start))
            key, context = draw(self.noise_key, this.position + centre), self.context(centre)
            if self.plan.architecture == "skipgram":
                for i in context:
                    vector = self.inputs[tokens[centre]]
                    self.update_pair(vector, tokens[i], rate, draw(key, i - centre))
            elif context:
                words = [tokens[i] for i in context]
                mean = self.inputs[words].mean(axis=0)
                trained = mean.copy()
                self.update_pair(trained, tokens[centre], rate, key)
                np.add.at(self.inputs, words, (trained - mean) / len(words))

    def update_paths(self, vectors, pairs, rate, table, in_top):
        for group in pieces(pairs, TREE_GROUP):
            updates = []
            for source, target in group:
                depth = self.plan.top_depths[self.plan.output_part[target]]
                rows, signs = (a[:depth] if in_top else a[depth:] for a in self.path(target))
                updates.append((source, rows, self.judge(table[rows] @ vectors[source], signs)))
            for source, rows, gradients in updates:
                self.correct(vectors[source], table, rows, rate * gradients)

    def update_tops(self, vectors, pairs_by_task, rate):
        copies = [self.outputs.copy() for _ in pairs_by_task]
        for pairs, copy in zip(pairs_by_task, copies, strict=True):
            self.update_paths(vectors, pairs, rate, copy, in_top=True)
        self.outputs = np.mean(copies, axis=0)

    def update_group(self, vectors, pairs, negatives, with_targets, rate, weight):
        (sources, targets), outputs = np.transpose(pairs), self.outputs
        h = vectors[sources]
        own = rate * self.judge(np.sum(h * outputs[targets], axis=1), 1, with_targets)
        masks = weight * (targets[:, None] != negatives)
        shared = rate * self.judge(h @ outputs[negatives].T, -1, masks)
        corrections = np.zeros_like(h)
        for word, gradients in zip(negatives, shared.T, strict=True):
            corrections += np.outer(gradients, outputs[word])
            outputs[word] += gradients @ h
        for (source, target), gradient, correction in zip(pairs, own, corrections, strict=True):
            self.correct(vectors[source], outputs, [target], [gradient])
            vectors[source] += correction

    def update_block(self, vectors, pairs, part, rate, key):
        self.n_pairs += len(pairs)
        if self.plan.paths:
            return self.update_paths(vectors, pairs, rate, self.outputs, in_top=False)
        noise = self.plan.noise
        words = (draw_noise(noise, part, draw(key, i)) for i in count())
        for group in pieces(pairs, self.plan.group_size):
            negatives = [next(words) for _ in range(self.plan.negative)]
            for i, tile in enumerate(pieces(negatives, TILE)):
                self.update_group(vectors, group, tile, i == 0, rate, noise.weights[part])

    def skipgram_in_blocks(self):
        plan, this, tokens, n = self.plan, self.this, self.tokens, self.plan.n_parts
        blocks = [[[] for _ in range(n)] for _ in range(n)]
        for centre in range(this.start, this.stop):
            for i in self.context(centre):
                pair = tokens[centre], tokens[i]
                blocks[plan.input_part[pair[0]]][plan.output_part[pair[1]]].append(pair)
        if plan.paths:
            rows = [[pair for block in row for pair in block] for row in blocks]
            rows = [[row[i * (2**31 - 1) % len(row)] for i in range(len(row))] for row in rows]
            self.update_tops(self.inputs, rows, self.rate_at(0))
        key = draw(self.noise_key, this.position + this.start)
        for diagonal, part in np.ndindex(n, n):
            column, rate = part ^ diagonal ^ key % n, self.rate_at((diagonal + 0.5) / n)
            pairs = blocks[part][column]
            self.update_block(self.inputs, pairs, column, rate, draw(key, part * n + column))

    def cbow_batch(self, start, stop, rate):
        plan, tokens = self.plan, self.tokens
        contexts = {c: [tokens[i] for i in self.context(c)] for c in range(start, stop)}
        pairs = [(centre, tokens[centre]) for centre, words in contexts.items() if words]
        means = np.zeros((stop, self.inputs.shape[1]))
        for centre, _ in pairs:
            means[centre] = self.inputs[contexts[centre]].mean(axis=0)
        trained = means.copy()
        if plan.paths:
            stretches = cuts(start, stop, plan.n_parts)
            self.update_tops(
                trained, [[p for p in pairs if a <= p[0] < b] for a, b in stretches], rate
            )
        key = draw(self.noise_key, self.this.position + start)
        for part in range(plan.n_parts):
            own = [pair for pair in pairs if plan.output_part[pair[1]] == part]
            self.update_block(trained, own, part, rate, draw(key, part))
        for centre, _ in pairs:
            words = contexts[centre]
            np.add.at(self.inputs, words, (trained[centre] - means[centre]) / len(words))
