export { Client, type ClientEvents, type ClientOptions, type ConnectionState, type Credentials } from './client.ts';
export { ACTS, canDecide, describeLoan, shutOut } from './control.ts';
export { post, readAnswer, relayUrl } from './http.ts';
export { download, uploadCast, type Account } from './files.ts';
export { describeAdmission, describeTerms, readLink, secretIn } from './invitations.ts';
export type { InputRefusal } from './typist.ts';
export { View, type Display, type ViewEvents, type ViewOptions, type ViewState } from './view.ts';
export { describeExit, describeRecordingState, describeRefusal } from './wording.ts';
export { describeLoad, describeUse, shareUsed } from './vitals-wording.ts';
