export default { dialect: 'postgresql', schema: './services/relay/src/store/*schema.ts', out: './migrations' };
